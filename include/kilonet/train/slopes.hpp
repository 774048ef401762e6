// The derivatives of kilonet::function. Where the output tells it, the input need not be kept.
#pragma once

#include "kilonet/numeric/functions.hpp"

namespace kilonet::function {

/// The value that a slope is taken at.
struct AtInput {
  float x;
};
struct AtOutput {
  float y;
};

KILONET_DETAIL_INLINE float slope(Identity /*f*/, AtOutput /*at*/, Parameters /*none*/) noexcept {
  return 1;
}

KILONET_DETAIL_INLINE float slope(Clamp /*f*/, AtOutput at, Parameters p) noexcept {
  return at.y > p.a && at.y < p.b ? 1 : 0;
}

KILONET_DETAIL_INLINE float slope(Logistic /*f*/, AtOutput at, Parameters /*none*/) noexcept {
  return at.y * (1 - at.y);
}

KILONET_DETAIL_INLINE float slope(Tanh /*f*/, AtOutput at, Parameters /*none*/) noexcept {
  return 1 - at.y * at.y;
}

KILONET_DETAIL_INLINE float slope(HardSigmoid /*f*/, AtOutput at, Parameters p) noexcept {
  return p.a * slope(Clamp{}, at, {0, 1});
}

KILONET_DETAIL_INLINE float slope(Elu /*f*/, AtOutput at, Parameters p) noexcept {
  return at.y > 0 ? p.b : at.y + p.a * p.b;
}

KILONET_DETAIL_INLINE float slope(Softsign /*f*/, AtOutput at, Parameters /*none*/) noexcept {
  const float rest = 1 - __builtin_fabsf(at.y);
  return rest * rest;
}

KILONET_DETAIL_INLINE float slope(Exp /*f*/, AtOutput at, Parameters /*none*/) noexcept {
  return at.y;
}

KILONET_DETAIL_INLINE float slope(Sqrt /*f*/, AtOutput at, Parameters /*none*/) noexcept {
  return 0.5F / at.y;
}

KILONET_DETAIL_INLINE float slope(LeakyRelu /*f*/, AtInput at, Parameters p) noexcept {
  return at.x > 0 ? 1 : p.a;
}

KILONET_DETAIL_INLINE float slope(Elu /*f*/, AtInput at, Parameters p) noexcept {
  return at.x > 0 ? p.b : p.a * p.b * detail::exponential(at.x);
}

KILONET_DETAIL_INLINE float slope(Threshold /*f*/, AtInput at, Parameters p) noexcept {
  return at.x > p.a ? 1 : 0;
}

KILONET_DETAIL_INLINE float slope(HardSwish /*f*/, AtInput at, Parameters /*none*/) noexcept {
  return at.x <= -3 ? 0 : at.x >= 3 ? 1 : at.x * (1.0F / 3) + 0.5F;
}

KILONET_DETAIL_INLINE float slope(Silu /*f*/, AtInput at, Parameters /*none*/) noexcept {
  const float gate = detail::logistic(at.x);
  return gate * (1 + at.x * (1 - gate));
}

/// The normal distribution, and x times its density.
KILONET_DETAIL_INLINE float slope(Gelu /*f*/, AtInput at, Parameters /*none*/) noexcept {
  return __builtin_erfcf(-0.707106781F * at.x) / 2 +
         0.398942280F * at.x * detail::exponential(-at.x * at.x / 2);
}

KILONET_DETAIL_INLINE float slope(GeluTanh /*f*/, AtInput at, Parameters /*none*/) noexcept {
  const float cubic = 0.044715F * at.x * at.x * at.x;
  const float gate = detail::logistic(1.59576912F * (at.x + cubic));
  return gate * (1 + (1 - gate) * 1.59576912F * (at.x + 3 * cubic));
}

KILONET_DETAIL_INLINE float slope(Softplus /*f*/, AtInput at, Parameters /*none*/) noexcept {
  return detail::logistic(at.x);
}

KILONET_DETAIL_INLINE float slope(Abs /*f*/, AtInput at, Parameters /*none*/) noexcept {
  return at.x > 0 ? 1.0F : at.x < 0 ? -1.0F : 0.0F;
}

/// 2 / sqrt(pi) exp(-x^2)
KILONET_DETAIL_INLINE float slope(Erf /*f*/, AtInput at, Parameters /*none*/) noexcept {
  return 1.12837917F * detail::exponential(-at.x * at.x);
}

KILONET_DETAIL_INLINE float slope(Log /*f*/, AtInput at, Parameters /*none*/) noexcept {
  return 1 / at.x;
}

KILONET_DETAIL_INLINE float slope(Power /*f*/, AtInput at, Parameters p) noexcept {
  return p.a * __builtin_powf(at.x, p.a - 1);
}

}  // namespace kilonet::function

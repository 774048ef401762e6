// Functions of one float, for Map and for the gates of recurrent layers.
#pragma once

#include "kilonet/numeric/exponential.hpp"

namespace kilonet::function {

/// The numbers in a function's formula. Most functions have none.
struct Parameters {
  float a;
  float b;
};

struct Identity {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept { return x; }
};

/// x within [a, b]. ReLU has a = 0.
struct Clamp {
  KILONET_DETAIL_INLINE static float of(float x, Parameters p) noexcept {
    return detail::clamp<float>(x, {p.a, p.b});
  }
};

struct LeakyRelu {
  KILONET_DETAIL_INLINE static float of(float x, Parameters p) noexcept {
    return detail::is_negative(x) ? p.a * x : x;
  }
};

struct Threshold {
  KILONET_DETAIL_INLINE static float of(float x, Parameters p) noexcept {
    return x <= p.a ? p.b : x;
  }
};

struct Logistic {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return detail::logistic(x);
  }
};

struct Tanh {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return detail::hyperbolic_tangent(x);
  }
};

struct HardSigmoid {
  KILONET_DETAIL_INLINE static float of(float x, Parameters p) noexcept {
    return Clamp::of(p.a * x + p.b, {0, 1});
  }
};

struct HardSwish {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return x * HardSigmoid::of(x, {1.0F / 6, 0.5F});
  }
};

struct Silu {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return x * detail::logistic(x);
  }
};

/// b x from 0 up, and a b (exp(x) - 1) below. There exp(x) - 1 = 2 t / (1 - t), t = tanh(x / 2).
struct Elu {
  KILONET_DETAIL_INLINE static float of(float x, Parameters p) noexcept {
    if (!detail::is_negative(x)) return p.b * x;
    const float t = detail::hyperbolic_tangent(x / 2);
    return 2 * p.a * p.b * t / (1 - t);
  }
};

struct Gelu {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return x / 2 * __builtin_erfcf(-0.707106781F * x);
  }
};

/// The usual approximation of Gelu: x / 2 (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))).
struct GeluTanh {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return x * detail::logistic(1.59576912F * (x + 0.044715F * x * x * x));
  }
};

/// log(1 + exp(x))
struct Softplus {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return x > 20 ? x : __builtin_log1pf(detail::exponential(x));
  }
};

struct Softsign {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return x / (1 + __builtin_fabsf(x));
  }
};

struct Exp {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return detail::exponential(x);
  }
};

struct Abs {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_fabsf(x);
  }
};

struct Erf {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_erff(x);
  }
};

struct Log {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_logf(x);
  }
};

struct Sqrt {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_sqrtf(x);
  }
};

struct Sin {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_sinf(x);
  }
};

struct Cos {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_cosf(x);
  }
};

struct Atan {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_atanf(x);
  }
};

struct Floor {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_floorf(x);
  }
};

struct Ceil {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_ceilf(x);
  }
};

/// Ties go to the even integer.
struct Round {
  KILONET_DETAIL_INLINE static float of(float x, Parameters /*none*/) noexcept {
    return __builtin_rintf(x);
  }
};

/// x^a
struct Power {
  KILONET_DETAIL_INLINE static float of(float x, Parameters p) noexcept {
    return __builtin_powf(x, p.a);
  }
};

}  // namespace kilonet::function

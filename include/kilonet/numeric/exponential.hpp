// The exponential, the logistic function and tanh in float, each with one division and a relative
// error under 1e-5. NaN gives NaN, also under -ffast-math.
#pragma once

#include <cstdint>

#include "kilonet/numeric/real.hpp"

namespace kilonet::detail {

/// a * b, kept from fusing with a sum. On a Cortex-M4 that would be slower.
KILONET_DETAIL_INLINE float times(float a, float b) noexcept {
#if __has_builtin(__builtin_assoc_barrier)
  return __builtin_assoc_barrier(a * b);
#else
  return a * b;
#endif
}

/// exp(x) = scale * (even + odd) / (even - odd), for |x| <= 80.
struct ExponentialParts {
  float scale;
  float even;
  float odd;

  /// With x / ln 2 = n + t and |t| <= 1/2, scale is 2^n, and the rest is the minimax ratio of
  /// quadratics for 2^t.
  KILONET_DETAIL_INLINE static ExponentialParts of(float x, float factor) noexcept {
    const float twos = times(x, factor * 1.44269504F);
    const std::int32_t biased = static_cast<std::int32_t>(twos + 127.5F);
    const float t = twos - static_cast<float>(biased - 127);
    return {from_bits(static_cast<std::uint32_t>(biased) << 23), times(t, t) + 25.0391067F,
            times(8.67783884F, t)};
  }
};

/// True for NaN too.
KILONET_DETAIL_INLINE bool exceeds(float x, float limit) noexcept {
  return bits_of(x) << 1 > bits_of(limit) << 1;
}

KILONET_DETAIL_INLINE float by_sign(float x, float if_negative, float if_positive) noexcept {
  return is_nan(x) ? x : is_negative(x) ? if_negative : if_positive;
}

KILONET_DETAIL_INLINE float exponential(float x) noexcept {
  const bool far = exceeds(x, 80);
  if (far && exceeds(x, 160)) return by_sign(x, 0, from_bits(0x7F80'0000U));
  const auto [scale, even, odd] = ExponentialParts::of(far ? x / 2 : x, 1);
  const float result = scale * ((even + odd) / (even - odd));
  return far ? result * result : result;
}

KILONET_DETAIL_INLINE float logistic(float x) noexcept {
  if (__builtin_expect(exceeds(x, 80), false)) return by_sign(x, 0, 1);
  const auto [scale, even, odd] = ExponentialParts::of(x, -1);
  return (even - odd) / ((even - odd) + times(scale, even + odd));
}

/// (exp(2x) - 1) / (exp(2x) + 1), arranged so that nothing cancels near 0.
KILONET_DETAIL_INLINE float hyperbolic_tangent(float x) noexcept {
  if (__builtin_expect(exceeds(x, 10), false)) return by_sign(x, -1, 1);
  const auto [scale, even, odd] = ExponentialParts::of(x, 2);
  return (times(scale - 1, even) + times(scale + 1, odd)) /
         (times(scale + 1, even) + times(scale - 1, odd));
}

}  // namespace kilonet::detail

// Conversion between real numbers and affine values, the same under -ffast-math.
#pragma once

#include <cstdint>
#include <limits>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet {

/// real = scale * (raw - zero_point)
struct Quantisation {
  float scale;
  std::int32_t zero_point;
};

namespace detail {

KILONET_INLINE std::uint32_t bits_of(float value) noexcept {
  std::uint32_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

KILONET_INLINE float from_bits(std::uint32_t bits) noexcept {
  float value = 0;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

KILONET_INLINE bool is_negative(float value) noexcept { return bits_of(value) >> 31 != 0; }

/// Tested on the bits, since -ffast-math assumes that there is no NaN.
KILONET_INLINE bool is_nan(float value) noexcept {
  return (bits_of(value) & 0x7FFF'FFFFU) > 0x7F80'0000U;
}

/// round(value / scale) + zero point, ties away from zero. It saturates, and reads NaN as 0.
template <typename Raw>
KILONET_INLINE Raw quantise(float value, Quantisation to) noexcept {
  constexpr std::uint32_t kTwoToThe20 = 0x4980'0000U;
  if (is_nan(value)) return saturate<Raw>(to.zero_point);
  // Volatile, or -ffast-math multiplies by the reciprocal and moves the ties.
  const volatile float scale = to.scale;
  const float steps = value / scale;
  const std::uint32_t bits = bits_of(steps);
  if ((bits & 0x7FFF'FFFFU) >= kTwoToThe20) {
    return bits >> 31 != 0 ? std::numeric_limits<Raw>::lowest() : std::numeric_limits<Raw>::max();
  }
  const auto halves = static_cast<std::int32_t>(steps + steps);
  return saturate<Raw>((halves + (halves < 0 ? -1 : 1)) / 2 + to.zero_point);
}

KILONET_INLINE constexpr float dequantise(std::int32_t raw, Quantisation from) noexcept {
  return from.scale * static_cast<float>(raw - from.zero_point);
}

}  // namespace detail
}  // namespace kilonet

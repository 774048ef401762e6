// Saturation and rounding. Narrowing casts wrap and right shifts are arithmetic, as on GCC and
// Clang.
#pragma once

#include <cstdint>
#include <limits>

#include "kilonet/numeric/attributes.hpp"

namespace kilonet {

/// The closed range that a fused activation clamps to. By default, all of `Raw`.
template <typename Raw>
struct Bounds {
  Raw low = std::numeric_limits<Raw>::lowest();
  Raw high = std::numeric_limits<Raw>::max();
};

namespace detail {

template <typename T>
KILONET_INLINE constexpr T lesser(T a, T b) noexcept {
  return b < a ? b : a;
}

template <typename T>
KILONET_INLINE constexpr T greater(T a, T b) noexcept {
  return a < b ? b : a;
}

template <typename T>
KILONET_INLINE constexpr T divide_up(T value, T divisor) noexcept {
  return (value + divisor - 1) / divisor;
}

template <typename Raw, typename Wide>
KILONET_INLINE constexpr Raw clamp(Wide value, Bounds<Raw> bounds) noexcept {
  return static_cast<Raw>(lesser<Wide>(greater<Wide>(value, bounds.low), bounds.high));
}

template <typename Raw, typename Wide>
KILONET_INLINE constexpr Raw saturate(Wide value) noexcept {
  return clamp(value, Bounds<Raw>{});
}

/// value * 2^bits, saturated. 0 <= bits <= 31.
KILONET_INLINE constexpr std::int32_t saturating_shift_left(std::int32_t value, int bits) noexcept {
  return saturate<std::int32_t>(value * (std::int64_t{1} << bits));
}

/// value / 2^bits to the nearest, ties away from zero. 0 <= bits <= 31.
KILONET_INLINE constexpr std::int32_t rounding_shift_right(std::int32_t value, int bits) noexcept {
  const auto mask = static_cast<std::int32_t>((std::uint32_t{1} << bits) - 1);
  const std::int32_t threshold = (mask >> 1) + (value < 0 ? 1 : 0);
  return (value >> bits) + ((value & mask) > threshold ? 1 : 0);
}

/// a * b / 2^31 to the nearest, ties toward +infinity. Not both may be -2^31.
KILONET_INLINE constexpr std::int32_t multiply_q31(std::int32_t a, std::int32_t b) noexcept {
  return static_cast<std::int32_t>((std::int64_t{a} * b + (1 << 30)) >> 31);
}

}  // namespace detail
}  // namespace kilonet

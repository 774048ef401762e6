// Saturation and rounding. Narrowing casts wrap and right shifts are arithmetic, as on GCC and
// Clang.
#pragma once

#include <cstdint>
#include <limits>

#include "kilonet/numeric/attributes.hpp"
#include "kilonet/numeric/target.hpp"

namespace kilonet {

/// The closed range that a fused activation clamps to. By default, all of `Raw`.
template <typename Raw>
struct Bounds {
  Raw low = std::numeric_limits<Raw>::lowest();
  Raw high = std::numeric_limits<Raw>::max();
};

namespace detail {

template <typename T>
KILONET_DETAIL_INLINE constexpr T lesser(T a, T b) noexcept {
  return b < a ? b : a;
}

template <typename T>
KILONET_DETAIL_INLINE constexpr T greater(T a, T b) noexcept {
  return a < b ? b : a;
}

template <typename T>
KILONET_DETAIL_INLINE constexpr T divide_up(T value, T divisor) noexcept {
  return (value + divisor - 1) / divisor;
}

template <typename Raw, typename Wide>
KILONET_DETAIL_INLINE constexpr Raw clamp(Wide value, Bounds<Raw> bounds) noexcept {
  return static_cast<Raw>(lesser<Wide>(greater<Wide>(value, bounds.low), bounds.high));
}

template <typename Raw, typename Wide>
KILONET_DETAIL_INLINE constexpr Raw saturate(Wide value) noexcept {
  return clamp(value, Bounds<Raw>{});
}

/// The same within 32 bits. A value in range takes one comparison.
template <typename Raw>
KILONET_DETAIL_INLINE constexpr std::int32_t saturate_32(std::int32_t value) noexcept {
  if (KILONET_DETAIL_LONG_MULTIPLY != 0)
    return lesser<std::int32_t>(greater<std::int32_t>(value, Bounds<Raw>{}.low),
                                Bounds<Raw>{}.high);
  return static_cast<Raw>(value) == value ? value : (value >> 31) ^ Bounds<Raw>{}.high;
}

/// value * 2^bits, saturated. 0 <= bits <= 31.
KILONET_DETAIL_INLINE constexpr std::int32_t saturating_shift_left(std::int32_t value,
                                                                   int bits) noexcept {
  return saturate<std::int32_t>(value * (std::int64_t{1} << bits));
}

/// value / 2^bits to the nearest, ties away from zero. 0 <= bits <= 31.
KILONET_DETAIL_INLINE constexpr std::int32_t rounding_shift_right(std::int32_t value,
                                                                  int bits) noexcept {
  const auto mask = static_cast<std::int32_t>((std::uint32_t{1} << bits) - 1);
  const std::int32_t threshold = (mask >> 1) + (value < 0 ? 1 : 0);
  return (value >> bits) + ((value & mask) > threshold ? 1 : 0);
}

/// Makes upper_product round to the nearest, ties toward +infinity.
inline constexpr std::int32_t kHalfOfUpper = 1 << 15;

/// The same as upper_product, by four products of halves.
KILONET_DETAIL_INLINE constexpr std::int32_t upper_product_by_halves(std::int32_t a, std::int32_t b,
                                                                     std::int32_t bias) noexcept {
  const auto a_low = static_cast<std::uint16_t>(a);
  const auto b_low = static_cast<std::uint16_t>(b);
  const auto lowest = static_cast<std::int32_t>(std::uint32_t{a_low} * b_low >> 16);
  const std::int32_t first = a_low * (b >> 16) + lowest + bias;
  const std::int32_t second = (a >> 16) * b_low + static_cast<std::uint16_t>(first);
  return (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16);
}

/// (a * b + 2^16 bias) / 2^32, rounded down. The bias is 0 or kHalfOfUpper.
KILONET_DETAIL_INLINE constexpr std::int32_t upper_product(std::int32_t a, std::int32_t b,
                                                           std::int32_t bias) noexcept {
  if (KILONET_DETAIL_LONG_MULTIPLY == 0) return upper_product_by_halves(a, b, bias);
  return static_cast<std::int32_t>((std::int64_t{a} * b + (std::int64_t{bias} << 16)) >> 32);
}

/// a * b, for a core with no long multiply. The C++ compiler's own routine is slower, and borrows
/// r9 even in a build that reserves it.
KILONET_DETAIL_KERNEL constexpr std::uint64_t product_by_halves(std::int32_t a,
                                                                std::int32_t b) noexcept {
  const auto upper = static_cast<std::uint32_t>(upper_product_by_halves(a, b, 0));
  return std::uint64_t{upper} << 32 | static_cast<std::uint32_t>(a) * static_cast<std::uint32_t>(b);
}

/// a * b, for an `a` of 32 or 64 bits. With no long multiply, it may wrap.
template <typename T>
KILONET_DETAIL_INLINE constexpr std::int64_t long_product(T a, std::int32_t b) noexcept {
  if (KILONET_DETAIL_LONG_MULTIPLY != 0) return std::int64_t{a} * b;
  // a = 2^32 upper + lower, where both are signed.
  const auto lower = static_cast<std::int32_t>(a);
  const auto upper =
      static_cast<std::uint32_t>(std::int64_t{a} >> 32) - static_cast<std::uint32_t>(lower >> 31);
  const std::uint32_t carried = upper * static_cast<std::uint32_t>(b);
  return static_cast<std::int64_t>(product_by_halves(lower, b) + (std::uint64_t{carried} << 32));
}

/// a * b as a term of a sum. Two signed halfwords need no long multiply.
template <typename Sum, typename A, typename B>
KILONET_DETAIL_INLINE constexpr Sum term(A a, B b) noexcept {
  if constexpr (KILONET_DETAIL_LONG_MULTIPLY == 0 && sizeof(Sum) == 8) {
    return sizeof a <= 2 && sizeof b <= 2 ? a * b : long_product(a, b);
  } else {
    return Sum{a} * b;
  }
}

/// a * b / 2^31 to the nearest, ties toward +infinity. Not both may be -2^31.
KILONET_DETAIL_INLINE constexpr std::int32_t multiply_q31(std::int32_t a, std::int32_t b) noexcept {
  return static_cast<std::int32_t>((long_product(a, b) + (1 << 30)) >> 31);
}

}  // namespace detail
}  // namespace kilonet

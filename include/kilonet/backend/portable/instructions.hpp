// Single instructions of the DSP extension: the specification of their twins.
#pragma once

#include <cstdint>

#include "kilonet/numeric/rounding.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail::portable {

KILONET_INLINE constexpr std::int32_t saturate_to_16(std::int32_t value) noexcept {
  return saturate<std::int16_t>(value);
}

KILONET_INLINE constexpr std::int32_t halve_to_16(std::int32_t value) noexcept {
  return saturate<std::int16_t>(value >> 1);
}

/// a * b / 2^32 to the nearest, ties toward +infinity.
KILONET_INLINE constexpr std::int32_t multiply_high(std::int32_t a, std::int32_t b) noexcept {
  return static_cast<std::int32_t>((std::int64_t{a} * b + (std::int64_t{1} << 31)) >> 32);
}

/// Each of four signed bytes, between the same bytes of `low` and `high`.
KILONET_INLINE constexpr Word clamp_bytes(Word values, Word low, Word high) noexcept {
  Word result = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const auto lane = [shift](Word word) { return static_cast<std::int8_t>(word >> shift); };
    result |= Word{static_cast<Byte>(clamp<std::int8_t>(lane(values), {lane(low), lane(high)}))}
              << shift;
  }
  return result;
}

}  // namespace kilonet::detail::portable

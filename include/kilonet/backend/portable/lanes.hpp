// The Cortex-M4's operations on two 16-bit lanes, in plain C++.
#pragma once

#include <cstdint>

#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail::portable {

/// Bytes 0 and 2, each sign-extended to a lane: SXTB16.
KILONET_INLINE constexpr Word even_bytes(Word bytes) noexcept {
  const Word kept = bytes & 0x00FF'00FFU;
  return kept | (kept & 0x0080'0080U) * 0x1FE;
}

/// sum + a.low * b.low + a.high * b.high on signed lanes, modulo 2^32: SMLAD.
KILONET_INLINE constexpr Word dual_mac(Word a, Word b, Word sum) noexcept {
  const int low = static_cast<std::int16_t>(a) * static_cast<std::int16_t>(b);
  const int high = static_cast<std::int16_t>(a >> 16) * static_cast<std::int16_t>(b >> 16);
  return sum + static_cast<Word>(low) + static_cast<Word>(high);
}

/// Up to four bytes from any address. Missing ones are zero.
KILONET_INLINE constexpr Word load_quad(const Byte* bytes, int count) noexcept {
  Word quad = 0;
  for (int i = 0; i < count && i < 4; ++i) quad |= Word{bytes[i]} << 8 * i;
  return quad;
}

}  // namespace kilonet::detail::portable

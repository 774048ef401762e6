#pragma once

#include <cstdint>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet {

/// The real number mantissa / 2^shift, which is not negative.
struct Scale {
  std::int32_t mantissa = 1;
  std::int32_t shift = 0;

  /// The nearest whose mantissa is under 2^bits, for 1 to 31 bits. Ties go up.
  constexpr Scale narrowed(int bits) const noexcept { return nearest(mantissa, shift, bits); }

  /// Exact if the mantissas have 31 bits between them, or else the nearest.
  constexpr Scale operator*(Scale other) const noexcept {
    return nearest(std::int64_t{mantissa} * other.mantissa, shift + other.shift, 31);
  }

  constexpr float value() const noexcept {
    auto real = static_cast<float>(mantissa);
    for (int left = shift; left != 0; left += left < 0 ? 1 : -1) real *= left < 0 ? 2 : 0.5F;
    return real;
  }

 private:
  static constexpr Scale nearest(std::int64_t wide, int wide_shift, int bits) noexcept {
    int drop = 0;
    const auto rounded = [&] { return (wide + (std::int64_t{1} << drop >> 1)) >> drop; };
    while (rounded() >> bits != 0) ++drop;
    return {static_cast<std::int32_t>(rounded()), wide_shift - drop};
  }
};

}  // namespace kilonet

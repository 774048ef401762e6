// Integer rescaling as in TFLite Micro, which rounds twice. With an exponent of 0 or more it rounds
// once, and that is the rule of the Q formats.
#pragma once

#include <cstdint>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet {

/// The factor mantissa / 2^31 * 2^exponent. The exponent is in [-31, 31].
struct Multiplier {
  std::int32_t mantissa;
  std::int32_t exponent;

  /// The nearest to a factor whose size is under 2^30. It is meant for constant evaluation.
  static constexpr Multiplier of(double factor) noexcept {
    double size = factor < 0 ? -factor : factor;
    if (size < 0x1p-33) return {};
    int power = 0;
    for (; size >= 1; size /= 2) ++power;
    for (; size < 0.5; size *= 2) --power;
    std::int64_t rounded = (static_cast<std::int64_t>(size * 0x1p32) + 1) / 2;
    if (rounded > INT32_MAX) {
      rounded /= 2;
      ++power;
    }
    if (power < -31) return {};
    return {static_cast<std::int32_t>(factor < 0 ? -rounded : rounded), power};
  }

  /// The product rounds with ties up, then a negative exponent rounds with ties away from zero.
  KILONET_DETAIL_INLINE constexpr std::int32_t operator()(std::int32_t value) const noexcept {
    if (exponent > 0) {
      return detail::multiply_q31(detail::saturating_shift_left(value, exponent), mantissa);
    }
    return detail::rounding_shift_right(detail::multiply_q31(value, mantissa), -exponent);
  }
};

namespace detail {

/// Takes a sum to an integer format: saturate(multiplier(sum) + zero point).
struct Rescale {
  Multiplier multiplier;
  std::int32_t zero_point;

  /// sum / 2^bits, by the rule of the Q formats.
  static constexpr Rescale by_shift(int bits) noexcept {
    if (bits > 31) return {};
    return {bits > 0 ? Multiplier{1 << (31 - bits), 0} : Multiplier{1 << 30, lesser(1 - bits, 31)},
            0};
  }

  template <typename Raw>
  KILONET_DETAIL_INLINE constexpr Raw to(std::int32_t sum) const noexcept {
    // Beyond 30 bits a narrow result saturates with any zero point, and the addition cannot wrap.
    if constexpr (sizeof(Raw) == 4)
      return saturate<Raw>(std::int64_t{multiplier(sum)} + zero_point);
    return saturate<Raw>(clamp<std::int32_t>(multiplier(sum), {-(1 << 29), (1 << 29) - 1}) +
                         zero_point);
  }

  KILONET_DETAIL_INLINE constexpr std::int8_t operator()(std::int32_t sum) const noexcept {
    return to<std::int8_t>(sum);
  }
};

}  // namespace detail
}  // namespace kilonet

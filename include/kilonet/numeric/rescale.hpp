// TFLite Micro's integer rescaling, which rounds twice.
#pragma once

#include <cstdint>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet {

/// The factor mantissa / 2^31 * 2^exponent. The mantissa is 0 or positive, the exponent in [-31,
/// 31].
struct Multiplier {
  std::int32_t mantissa;
  std::int32_t exponent;

  /// The product rounds with ties up, then a negative exponent rounds with ties away from zero.
  KILONET_INLINE constexpr std::int32_t operator()(std::int32_t value) const noexcept {
    if (exponent > 0) {
      return detail::multiply_q31(detail::saturating_shift_left(value, exponent), mantissa);
    }
    return detail::rounding_shift_right(detail::multiply_q31(value, mantissa), -exponent);
  }
};

/// Takes a sum to an affine int8 value: saturate(multiplier(sum) + zero point).
struct Rescale {
  Multiplier multiplier;
  std::int32_t zero_point;

  KILONET_INLINE constexpr std::int8_t operator()(std::int32_t sum) const noexcept {
    // Beyond 16 bits the result saturates with any zero point, and the addition cannot wrap.
    return detail::saturate<std::int8_t>(detail::saturate<std::int16_t>(multiplier(sum)) +
                                         zero_point);
  }
};

}  // namespace kilonet

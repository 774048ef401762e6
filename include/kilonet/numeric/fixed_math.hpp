// The exponential and the reciprocal in 32-bit fixed point. The formulas and the place of
// every rounding are those of TFLite Micro's int8 kernels. Qm.n has m integer and n fraction bits.
#pragma once

#include <cstdint>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet::detail {

/// The nearest that Q0.31 comes to 1.
inline constexpr std::int32_t kAlmostOne = 0x7FFF'FFFF;

/// exp(x) for x in [-1/4, 0), in Q0.31: four terms of the Taylor series around -1/8.
constexpr std::int32_t exp_of_last_quarter(std::int32_t x) noexcept {
  constexpr std::int32_t kExpOfMinusEighth = 1'895'147'668;
  constexpr std::int32_t kThird = 715'827'883;
  const std::int32_t d = x + (1 << 28);
  const std::int32_t d2 = multiply_q31(d, d);
  const std::int32_t d3 = multiply_q31(d2, d);
  const std::int32_t d4 = multiply_q31(d2, d2);
  const std::int32_t higher_terms =
      rounding_shift_right(multiply_q31(rounding_shift_right(d4, 2) + d3, kThird) + d2, 1);
  return kExpOfMinusEighth + multiply_q31(kExpOfMinusEighth, d + higher_terms);
}

/// exp(x) in Q0.31, for x <= 0 with `IntegerBits`, at most 5.
template <int IntegerBits>
constexpr std::int32_t exp_of_negative(std::int32_t x) noexcept {
  // exp(-1/4), exp(-1/2), ..., exp(-16): one factor for each bit of the count of quarters.
  constexpr std::int32_t kFactors[] = {1'672'461'947, 1'302'514'674, 790'015'084, 290'630'308,
                                       39'332'535,    720'401,       242};
  constexpr std::int32_t kQuarter = 1 << (29 - IntegerBits);
  if (x == 0) return kAlmostOne;
  const std::int32_t fraction = (x & (kQuarter - 1)) - kQuarter;
  std::int32_t result = exp_of_last_quarter(fraction * (1 << IntegerBits));
  std::int32_t quarters = (fraction - x) / kQuarter;
  for (const std::int32_t factor : kFactors) {
    if (quarters % 2 != 0) result = multiply_q31(result, factor);
    quarters /= 2;
  }
  return result;
}

/// 2 / (1 + x) in Q2.29, for x in [0, 1) in Q0.31: three Newton steps from 48/17 - 32/17 d.
constexpr std::int32_t two_over_one_plus(std::int32_t x) noexcept {
  const std::int32_t half_denominator = (1 << 30) + (x >> 1);
  std::int32_t estimate = 1'515'870'810 + multiply_q31(half_denominator, -1'010'580'540);
  for (int step = 0; step < 3; ++step) {
    const std::int32_t error = (1 << 29) - multiply_q31(half_denominator, estimate);
    estimate += 4 * multiply_q31(estimate, error);
  }
  return estimate;
}

/// 1 / (1 + x) for x in [0, 1), in Q0.31.
constexpr std::int32_t one_over_one_plus(std::int32_t x) noexcept {
  return saturating_shift_left(two_over_one_plus(x), 1);
}

}  // namespace kilonet::detail

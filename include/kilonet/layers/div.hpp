#pragma once

#include <cstdint>

#include "kilonet/layers/mul.hpp"
#include "kilonet/numeric/fixed_math.hpp"

namespace kilonet {
namespace detail {

template <typename A, typename B, typename Out>
struct Division {
  static_assert(kNever<A, B, Out>, "kilonet::Div: unsupported formats; use Int8 or Float32");
};

template <>
struct Division<Float32, Float32, Float32> : RealOperation<RealFunction::kDiv> {};

template <>
struct Division<Int8, Int8, Int8> {
  using Rescale = MulRescale;

  template <int Count, int AStep, int BStep>
  KILONET_INLINE static void apply(const Byte* a, const Byte* b, Byte* out,
                                   const Rescale rescale) noexcept {
    for (int i = 0; i < Count; ++i) {
      store(out, i,
            quotient(load<std::int8_t>(a, i * AStep) - rescale.a_zero_point,
                     load<std::int8_t>(b, i * BStep) - rescale.b_zero_point, rescale.output));
    }
  }

 private:
  /// Both are shifted up to 31 bits, and `a` is multiplied by the reciprocal of `b`.
  static std::int8_t quotient(std::int32_t a, std::int32_t b, kilonet::Rescale output) noexcept {
    if (a == 0) return output(0);
    if (b == 0) return a < 0 ? INT8_MIN : INT8_MAX;
    if (b < 0) {
      a = -a;
      b = -b;
    }
    const int a_headroom = __builtin_clrsb(a);
    const int b_headroom = __builtin_clrsb(b);
    const std::int32_t reciprocal = one_over_one_plus(((b << b_headroom) - (1 << 30)) * 2);
    output.multiplier.exponent += b_headroom - 30 - a_headroom;
    if (output.multiplier.exponent < -31) output.multiplier = {};
    return output(multiply_q31(saturating_shift_left(a, a_headroom), reciprocal));
  }
};

}  // namespace detail

/// a / b. An affine quotient by 0 saturates, and 0 / 0 is 0.
template <typename A, typename B, typename Output>
using Div = detail::Broadcast<
    detail::Division<typename A::Format, typename B::Format, typename Output::Format>, A, B,
    Output>;

}  // namespace kilonet

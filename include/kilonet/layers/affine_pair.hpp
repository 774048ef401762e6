// Arithmetic on two affine values, with the bytes of TFLite Micro.
#pragma once

#include <cstdint>

#include "kilonet/backend/quick_multiplier.hpp"
#include "kilonet/layers/pair.hpp"
#include "kilonet/numeric/fixed_math.hpp"

namespace kilonet {

/// out = output((a - a_zero_point) * (b - b_zero_point)), or the same with a quotient.
struct MulRescale {
  std::int32_t a_zero_point;
  std::int32_t b_zero_point;
  Rescale output;
};

namespace detail {

/// Both are shifted up to 31 bits, and `a` is multiplied by the reciprocal of `b`. A quotient by 0
/// saturates, and 0 / 0 is 0.
inline std::int8_t affine_quotient(std::int32_t a, std::int32_t b, Rescale output) noexcept {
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

template <PairFunction Function, typename Raw>
class Pair<Function, Affine<Raw>, Affine<Raw>, Affine<Raw>> {
  static constexpr bool kIsSum = Function <= PairFunction::kSubFrom;
  static_assert((std::is_same_v<Raw, std::int8_t> && Function <= PairFunction::kDiv) ||
                    (std::is_same_v<Raw, std::int16_t> && Function <= PairFunction::kMul),
                "kilonet: this affine format lacks the function; use a Q format or Float32");

 public:
  using Rescale = std::conditional_t<kIsSum, AddRescale, MulRescale>;

  template <int Count, int AStep, int BStep>
  KILONET_INLINE static void apply(const Byte* a, const Byte* b, Byte* out,
                                   const Rescale& stored) noexcept {
    if constexpr (kIsSum && sizeof(Raw) == 1) {
      constexpr Signs kSigns = Function == PairFunction::kAdd   ? Signs::kSum
                               : Function == PairFunction::kSub ? Signs::kALessB
                                                                : Signs::kBLessA;
      tiles::add<kSigns, Count, AStep, BStep>(a, b, out, stored);
    } else {
      const Rescale rescale = stored;  // A copy, which the stores cannot alias.
      for (int i = 0; i < Count; ++i)
        store(out, i, of(load<Raw>(a, i * AStep), load<Raw>(b, i * BStep), rescale));
    }
  }

 private:
  /// A 16-bit sum has no zero points, and is shifted by 15 bits where an 8-bit one is by 20.
  KILONET_INLINE static Raw of(std::int32_t a, std::int32_t b, const Rescale& rescale) noexcept {
    if constexpr (kIsSum) {
      const std::int32_t sum = of_like_values<Function>(
          a * (1 << 14), QuickMultiplier(rescale.b_multiplier)(b * (1 << 15)));
      return static_cast<Raw>(QuickMultiplier(rescale.output.multiplier).to_16_bits(sum));
    } else if constexpr (Function == PairFunction::kMul) {
      return rescale.output.template to<Raw>((a - rescale.a_zero_point) *
                                             (b - rescale.b_zero_point));
    } else {
      return affine_quotient(a - rescale.a_zero_point, b - rescale.b_zero_point, rescale.output);
    }
  }
};

}  // namespace detail
}  // namespace kilonet

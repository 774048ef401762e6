#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/exponential.hpp"
#include "kilonet/numeric/fixed_math.hpp"
#include "kilonet/numeric/interpolation.hpp"
#include "kilonet/numeric/rescale.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

/// `normalise` computes one row of `Classes`.
template <typename In, typename Out, int Classes>
struct SoftmaxRow {
  static_assert(kNever<In, Out>,
                "kilonet::Softmax: unsupported formats; use Int8, Int16 or Float32 for both, or go "
                "from Q in 16 bits to Q<int16_t, 15>");
};

template <int Classes>
struct SoftmaxRow<Float32, Float32, Classes> {
  using Constants = NoConstants;

  KILONET_INLINE static void normalise(Constants /*none*/, const Byte* in, Byte* out) noexcept {
    auto most = load<float>(in);
    for (int i = 1; i < Classes; ++i) most = greater(most, load<float>(in, i));
    float sum = 0;
    for (int i = 0; i < Classes; ++i) {
      const float share = exponential(load<float>(in, i) - most);
      store(out, i, share);
      sum += share;
    }
    const float factor = 1 / sum;
    for (int i = 0; i < Classes; ++i) store(out, i, load<float>(out, i) * factor);
  }
};

template <int Classes>
struct SoftmaxRow<Int8, Int8, Classes> {
  struct Constants {
    /// In Q0.31, by the number of steps below the greatest input.
    std::int32_t exponentials[256];
  };

  KILONET_INLINE static void normalise(const Constants& constants, const Byte* in,
                                       Byte* out) noexcept {
    int most = -128;
    for (int i = 0; i < Classes; ++i) most = greater<int>(most, load<std::int8_t>(in, i));

    // In Q12.19. From 512 on every output is the lowest, so the sum may stop there and never wraps.
    constexpr std::uint32_t kEnough = 1U << 28;
    std::uint32_t sum = 0;
    for (int i = 0; i < Classes && sum < kEnough; ++i) {
      const std::int32_t exponential = constants.exponentials[most - load<std::int8_t>(in, i)];
      sum += (static_cast<std::uint32_t>(exponential) + (1U << 11)) >> 12;
    }
    if (sum >= kEnough) return fill<std::int8_t>(out, Classes, -128);

    // sum = (1 + fraction) * 2^(12 - headroom)
    const int headroom = __builtin_clz(sum);
    const auto fraction = static_cast<std::int32_t>((sum << headroom) & 0x7FFF'FFFFU);
    const std::int32_t reciprocal = one_over_one_plus(fraction);
    for (int i = 0; i < Classes; ++i) {
      const std::int32_t share =
          multiply_q31(reciprocal, constants.exponentials[most - load<std::int8_t>(in, i)]);
      const std::int32_t steps = rounding_shift_right(share, 12 - headroom + 31 - 8);
      store(out, i, saturate<std::int8_t>(steps - 128));
    }
  }
};

/// `to_table` takes steps of the input to those of the table of exponentials, 65535 for 10.
/// Beyond the table, TFLite Micro repeats its last entry; with `Vanishes` the result is 0.
template <bool Vanishes>
KILONET_KERNEL void softmax_in_16_bits(Multiplier to_table, const Byte* in, Byte* out,
                                       int classes) noexcept {
  using User = std::bool_constant<Vanishes>;
  std::int32_t most = INT16_MIN;
  for (int i = 0; i < classes; ++i) most = greater<std::int32_t>(most, load<std::int16_t>(in, i));
  std::uint32_t sum = 0;
  for (int i = 0; i < classes; ++i) {
    const std::int32_t position = to_table(load<std::int16_t>(in, i) - most) + INT16_MAX;
    const std::int32_t share =
        Vanishes && position < INT16_MIN
            ? 0
            : interpolate(kKnotsOf<Decay, User>.values, saturate<std::int16_t>(position));
    store(out, i, static_cast<std::int16_t>(share));
    sum += static_cast<std::uint32_t>(share);
  }
  // sum = (1 + fraction) * 2^shift, and the table takes the fraction from -2^15 to 2^15.
  const int shift = 31 - __builtin_clz(sum);
  const auto fraction =
      static_cast<std::int32_t>(((sum << (30 - shift)) + (1U << 13)) >> 14) - 3 * (1 << 15);
  const std::int32_t reciprocal =
      interpolate(kKnotsOf<Reciprocal, User>.values, saturate<std::int16_t>(fraction));
  for (int i = 0; i < classes; ++i) {
    store(out, i,
          saturate<std::int16_t>((load<std::int16_t>(out, i) * reciprocal + (1 << (shift - 1))) >>
                                 shift));
  }
}

template <int Classes>
struct SoftmaxRow<Int16, Int16, Classes> {
  using Constants = Multiplier;

  KILONET_INLINE static void normalise(Constants to_table, const Byte* in, Byte* out) noexcept {
    softmax_in_16_bits<false>(to_table, in, out, Classes);
  }
};

template <int Bits, int Classes>
struct SoftmaxRow<Q<std::int16_t, Bits>, Q<std::int16_t, 15>, Classes> {
  using Constants = NoConstants;

  KILONET_INLINE static void normalise(Constants /*none*/, const Byte* in, Byte* out) noexcept {
    softmax_in_16_bits<true>({13107 << 17, clamp<int>(13 - Bits, {-31, 31})}, in, out,
                             Classes);  // 6553.5 / 2^Bits
  }
};

}  // namespace detail

/// exp(x) / sum of exp(x) along the last axis. An Int8 output has scale 1/256 and zero point -128,
/// and an Int16 one scale 2^-15. In 16 bits the axis has at most 65,536 values.
template <typename InputT, typename OutputT>
class Softmax {
  static_assert(std::is_same_v<typename InputT::template As<typename OutputT::Format>, OutputT>,
                "kilonet::Softmax: give both tensors one shape");
  static constexpr int kClasses = InputT::dim(InputT::kRank - 1);
  using Row = detail::SoftmaxRow<typename InputT::Format, typename OutputT::Format, kClasses>;

 public:
  using Input = InputT;
  using Output = OutputT;
  using Constants = typename Row::Constants;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_KERNEL static void run(const Constants& constants, const Byte* in, Byte* out) noexcept {
    constexpr int kRowBytes = kClasses * detail::kSizeOf<typename Input::Raw>;
    for (int first = 0; first < Input::kBytes; first += kRowBytes) {
      Row::normalise(constants, in + first, out + first);
    }
  }
};

}  // namespace kilonet

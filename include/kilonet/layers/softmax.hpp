#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/exponential.hpp"
#include "kilonet/numeric/fixed_math.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {
namespace detail {

/// `normalise` computes one row of `Classes`.
template <typename Format, int Classes>
struct SoftmaxRow {
  static_assert(kNever<Format>, "kilonet::Softmax: unsupported format; use Int8 or Float32");
};

template <int Classes>
struct SoftmaxRow<Float32, Classes> {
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
struct SoftmaxRow<Int8, Classes> {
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

}  // namespace detail

/// exp(x) / sum of exp(x) along the last axis. An Int8 output has scale 1/256 and zero point -128.
template <typename InputT, typename OutputT>
class Softmax {
  static_assert(std::is_same_v<InputT, OutputT>,
                "kilonet::Softmax: give both tensors one format and one shape");
  static constexpr int kClasses = InputT::dim(InputT::kRank - 1);
  using Row = detail::SoftmaxRow<typename InputT::Format, kClasses>;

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

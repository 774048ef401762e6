#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/fixed_math.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// exp(x) / sum of exp(x) along the last axis. The output has scale 1/256 and zero point -128.
template <typename InputT, typename OutputT>
class Softmax {
  static_assert(std::is_same_v<typename InputT::Format, Int8> && std::is_same_v<InputT, OutputT>,
                "kilonet::Softmax: unsupported tensors; use Int8 and one shape for both");
  static constexpr int kClasses = InputT::dim(InputT::kRank - 1);

 public:
  using Input = InputT;
  using Output = OutputT;

  struct Constants {
    /// In Q0.31, by the number of steps below the greatest input.
    std::int32_t exponentials[256];
  };

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = 0;

  KILONET_KERNEL static void run(const Constants& constants, const Byte* in, Byte* out) noexcept {
    for (int first = 0; first < Input::kSize; first += kClasses) {
      normalise(constants, in + first, out + first);
    }
  }

 private:
  KILONET_INLINE static void normalise(const Constants& constants, const Byte* in,
                                       Byte* out) noexcept {
    using detail::load;
    int most = -128;
    for (int i = 0; i < kClasses; ++i) most = detail::greater<int>(most, load<std::int8_t>(in, i));

    // In Q12.19. From 512 on every output is the lowest, so the sum may stop there and never wraps.
    constexpr std::uint32_t kEnough = 1U << 28;
    std::uint32_t sum = 0;
    for (int i = 0; i < kClasses && sum < kEnough; ++i) {
      const std::int32_t exponential = constants.exponentials[most - load<std::int8_t>(in, i)];
      sum += (static_cast<std::uint32_t>(exponential) + (1U << 11)) >> 12;
    }
    if (sum >= kEnough) return detail::fill<std::int8_t>(out, kClasses, -128);

    // sum = (1 + fraction) * 2^(12 - headroom)
    const int headroom = __builtin_clz(sum);
    const auto fraction = static_cast<std::int32_t>((sum << headroom) & 0x7FFF'FFFFU);
    const std::int32_t reciprocal = detail::one_over_one_plus(fraction);
    for (int i = 0; i < kClasses; ++i) {
      const std::int32_t share =
          detail::multiply_q31(reciprocal, constants.exponentials[most - load<std::int8_t>(in, i)]);
      const std::int32_t steps = detail::rounding_shift_right(share, 12 - headroom + 31 - 8);
      detail::store(out, i, detail::saturate<std::int8_t>(steps - 128));
    }
  }
};

}  // namespace kilonet

#pragma once

#include "kilonet/backend/wide_matrix.hpp"
#include "kilonet/layers/weighted.hpp"
#include "kilonet/tensor/tensor.hpp"

namespace kilonet {

/// Each output is a weighted sum of all the inputs, whatever their shape.
template <typename InputT, typename Weight, typename OutputT,
          typename Layout = detail::PlainFor<InputT, Weight, OutputT>>
class Dense {
  using Weighted = detail::Weighted<InputT, Weight, OutputT, Layout>;
  using Sum = typename Layout::Sum;
  static constexpr int kDepth = InputT::kSize;
  static constexpr int kChannels = OutputT::kSize;

 public:
  using Input = InputT;
  using Output = OutputT;
  using Constants = typename Weighted::template Constants<kChannels, kDepth>;

  static constexpr int kWorkspaceBytes = 0;
  static constexpr int kLead = Output::kBytes;
  static constexpr int kBlockChannels = Layout::kBlockChannels;
  static constexpr int kBlocks = detail::divide_up(kChannels, kBlockChannels);

  KILONET_DETAIL_KERNEL static void run(const Constants& constants, const Byte* in,
                                        Byte* out) noexcept {
    run_blocks(constants, in, out, {0, kBlocks});
  }

  KILONET_DETAIL_INLINE static void run_blocks(const Constants& constants, const Byte* in,
                                               Byte* out, Range blocks) noexcept {
    const Range channels = detail::channels_of(blocks, kBlockChannels, kChannels);
    detail::Matrix<Layout, kChannels, kDepth>::row(constants.weights, in, out, channels);
    detail::apply_bounds(out, 1, kChannels, channels, constants.bounds);
  }

  // The same result from an input that arrives a row at a time: begin, add_row for each, finish.

  static constexpr int kSumsBytes = kChannels * detail::kSizeOf<Sum>;

  static void begin(const Constants& constants, Byte* sums) noexcept {
    for (int channel = 0; channel < kChannels; ++channel) {
      detail::store(sums, channel, Layout::bias(constants.weights, kDepth, channel));
    }
  }

  static void add_row(const Constants& constants, const Byte* row, int index, Byte* sums) noexcept {
    constexpr int kRowSize = Input::stride(0);
    for (int channel = 0; channel < kChannels; ++channel) {
      Sum sum = detail::load<Sum>(sums, channel);
      for (int i = 0; i < kRowSize; ++i) {
        sum += detail::term<Sum>(
            detail::load<typename Input::Raw>(row, i),
            Layout::weight(constants.weights, kDepth, channel, index * kRowSize + i));
      }
      detail::store(sums, channel, sum);
    }
  }

  static void finish(const Constants& constants, const Byte* sums, Byte* out) noexcept {
    for (int channel = 0; channel < kChannels; ++channel) {
      const Sum sum = detail::load<Sum>(sums, channel);
      detail::store(out, channel, Layout::finish(constants.weights, kDepth, channel, sum));
    }
    detail::apply_bounds(out, 1, kChannels, {0, kChannels}, constants.bounds);
  }
};

}  // namespace kilonet

// The weight layout that holds any format and any values.
#pragma once

#include <type_traits>

#include "kilonet/tensor/channel.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::layout {

/// Channel after channel: the bias, the output stage if it holds data, then the weights in order,
/// padded to a whole word.
template <typename In, typename Weight, typename Out>
struct Plain {
  using Source = Channel<In, Weight, Out>;
  using Sum = typename Source::Arithmetic::Sum;
  using Stage = typename Source::Arithmetic::Stage;
  using Raw = typename Weight::Raw;

  static constexpr int kBlockChannels = 1;
  static constexpr detail::Panel kPanel = detail::Panel::kNone;

  static constexpr int block_words(int depth) noexcept {
    return kHeadWords + detail::divide_up(depth * detail::kSizeOf<Raw>, 4);
  }

  static constexpr int words(Shape shape) noexcept {
    return shape.channels * block_words(shape.depth);
  }

  static constexpr bool holds(const Source& /*channel*/, int /*depth*/) noexcept { return true; }

  /// `packed` has words(shape) words, all zero.
  static void pack(const Source* channels, Shape shape, Word* packed) noexcept {
    for (int out = 0; out < shape.channels; ++out, packed += block_words(shape.depth)) {
      __builtin_memcpy(packed, &channels[out].bias, sizeof(Sum));
      __builtin_memcpy(packed + kBiasWords, &channels[out].stage, 4 * kStageWords);
      for (int in = 0; in < shape.depth; ++in) {
        detail::store(packed + kHeadWords, in, channels[out].weights[in]);
      }
    }
  }

  KILONET_INLINE static Raw weight(const Word* packed, int depth, int out, int in) noexcept {
    return detail::load<Raw>(packed + out * block_words(depth) + kHeadWords, in);
  }

  KILONET_INLINE static Sum bias(const Word* packed, int depth, int out) noexcept {
    Sum value;
    __builtin_memcpy(&value, packed + out * block_words(depth), sizeof value);
    return value;
  }

  KILONET_INLINE static typename Out::Raw finish(const Word* packed, int depth, int out,
                                                 Sum sum) noexcept {
    if constexpr (kStageWords == 0) {
      return Stage{}(sum);
    } else {
      return detail::load<Stage>(packed + out * block_words(depth) + kBiasWords)(sum);
    }
  }

  /// Where a depthwise kernel's tap, counted row by row, comes in the stored order.
  KILONET_INLINE static constexpr int position(int /*depth*/, int tap) noexcept { return tap; }

 private:
  static constexpr int kBiasWords = detail::kSizeOf<Sum> / 4;
  static constexpr int kStageWords = std::is_empty_v<Stage> ? 0 : detail::kSizeOf<Stage> / 4;
  static constexpr int kHeadWords = kBiasWords + kStageWords;
};

}  // namespace kilonet::layout

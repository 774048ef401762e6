// The product of packed weights and one pixel or four, in any layout.
#pragma once

#include "kilonet/backend/tiles.hpp"
#include "kilonet/tensor/plain_layout.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet::detail {

inline constexpr int kPanelPixels = 4;

/// Whether a layout has a tile for four pixels.
template <typename Layout>
inline constexpr bool kHasPanel = Layout::kBlockChannels == 2;

constexpr int panel_bytes(int depth) noexcept { return 2 * kPanelPixels * 4 * divide_up(depth, 4); }

/// `row` and `panel` compute `channels`, which start at a block, into whole pixels at `out`.
template <typename Layout, int Channels, int Depth>
struct Matrix {
  static constexpr int kBlock = Layout::kBlockChannels;
  static constexpr int kQuads = divide_up(Depth, 4);
  static constexpr int kBlockWords = Layout::block_words(Depth);

  KILONET_INLINE static void row(const Word* weights, const Byte* inputs, Byte* out,
                                 Range channels) noexcept {
    tiles::multiply_row<Layout, Depth, Channels % kBlock>(
        inputs, weights + channels.begin / kBlock * kBlockWords, out + channels.begin,
        out + channels.end);
  }

  KILONET_INLINE static void panel(const Word* weights, const Byte* panel, Byte* out,
                                   Range channels) noexcept {
    tiles::multiply_panel<Layout, kQuads, Channels>(panel,
                                                    weights + channels.begin / kBlock * kBlockWords,
                                                    out + channels.begin, out + channels.end);
  }
};

template <typename In, typename Weight, typename Out, int Channels, int Depth>
struct Matrix<layout::Plain<In, Weight, Out>, Channels, Depth> {
  using Layout = layout::Plain<In, Weight, Out>;

  static void row(const Word* weights, const Byte* inputs, Byte* out, Range channels) noexcept {
    using Sum = typename Layout::Sum;
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      Sum sum = Layout::bias(weights, Depth, channel);
      for (int in = 0; in < Depth; ++in) {
        sum +=
            Sum{load<typename In::Raw>(inputs, in)} * Layout::weight(weights, Depth, channel, in);
      }
      store(out, channel, Layout::finish(weights, Depth, channel, sum));
    }
  }
};

}  // namespace kilonet::detail

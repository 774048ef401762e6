// Tiles for weights in a block layout: the specification of their twins in assembly.
//
// A panel holds the inputs of four pixels, ready to multiply. Each quad of inputs takes eight
// words: the first form of pixels 0 to 3, then their second form.
#pragma once

#include <cstdint>

#include "kilonet/backend/portable/lanes.hpp"
#include "kilonet/tensor/block_layout.hpp"

namespace kilonet::detail::portable {

/// The first form is even_bytes(quad).
template <bool Paired>
KILONET_INLINE constexpr Word second_form(Word quad) noexcept {
  return Paired ? quad ^ 0x007F'007FU : even_bytes(quad >> 8);
}

template <bool Paired>
KILONET_INLINE constexpr Word quad_mac(Word first, Word second, Word weights, Word sum) noexcept {
  sum = dual_mac(first, Paired ? weights : even_bytes(weights), sum);
  return dual_mac(second, even_bytes(Paired ? weights : weights >> 8), sum);
}

/// Writes `Quads` quads of one pixel, or of four that lie `PixelStep` bytes apart, into a panel.
template <bool Paired, int Quads, int Pixels, int PixelStep>
void expand(const Byte* inputs, Byte* panel) noexcept {
  for (int pixel = 0; pixel < Pixels; ++pixel) {
    for (int quad = 0; quad < Quads; ++quad) {
      const Word bytes = load_quad(inputs + pixel * PixelStep + 4 * quad, 4);
      store(panel, 8 * quad + pixel, even_bytes(bytes));
      store(panel, 8 * quad + 4 + pixel, second_form<Paired>(bytes));
    }
  }
}

/// A channel of the block at `block`, as a byte or a sum. `forms(quad, which)` gives the input's
/// two forms.
template <typename Layout, int Quads, typename Forms>
KILONET_INLINE auto block_output(const Word* block, int channel, Forms forms) noexcept {
  constexpr int kBlock = Layout::kBlockChannels;
  Word sum = block[channel];
  for (int quad = 0; quad < Quads; ++quad) {
    const Word weights = block[kBlock * (1 + quad) + channel];
    sum = quad_mac<Layout::kPaired>(forms(quad, 0), forms(quad, 1), weights, sum);
  }
  const auto gained = static_cast<std::int32_t>(sum);
  if constexpr (Layout::kGivesSums) {
    return gained >> Layout::Stage::kGainBits;
  } else {
    return Layout::Stage::apply(gained,
                                load<FusedConstants>(block + kBlock * (1 + Quads), channel));
  }
}

/// Four pixels of `Channels` results each. The first one's channels to compute are [out, out_end).
template <typename Layout, int Quads, int Channels>
void multiply_panel(const Byte* panel, const Word* weights, Byte* out,
                    const Byte* out_end) noexcept {
  for (int channel = 0; out + channel * (Layout::kGivesSums ? 4 : 1) != out_end; ++channel) {
    const Word* const block = weights + channel / 2 * Layout::block_words(4 * Quads);
    for (int pixel = 0; pixel < 4; ++pixel) {
      const auto forms = [=](int quad, int which) {
        return load<Word>(panel, 8 * quad + 4 * which + pixel);
      };
      store(out, pixel * Channels + channel,
            block_output<Layout, Quads>(block, channel % 2, forms));
    }
  }
}

/// One pixel, straight from its `Depth` inputs. The last block has `Remainder` channels, if not 0.
template <typename Layout, int Depth, int Remainder>
void multiply_row(const Byte* inputs, const Word* weights, Byte* out,
                  const Byte* out_end) noexcept {
  constexpr int kBlock = Layout::kBlockChannels;
  const auto forms = [=](int quad, int which) {
    const Word bytes = load_quad(inputs + 4 * quad, Depth - 4 * quad);
    return which == 0 ? even_bytes(bytes) : second_form<Layout::kPaired>(bytes);
  };
  for (int channel = 0; out + channel * (Layout::kGivesSums ? 4 : 1) != out_end; ++channel) {
    const Word* const block = weights + channel / kBlock * Layout::block_words(Depth);
    store(out, channel, block_output<Layout, divide_up(Depth, 4)>(block, channel % kBlock, forms));
  }
}

}  // namespace kilonet::detail::portable

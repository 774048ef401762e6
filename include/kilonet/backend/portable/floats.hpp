// Tiles for float weights in the Interleaved layout: the specification of their twins in assembly.
// The last block has `Remainder` channels, if not 0.
#pragma once

#include "kilonet/tensor/float_layout.hpp"

namespace kilonet::detail::portable {

/// One pixel, from its `Depth` inputs. The channels to compute are [out, out_end).
template <int Block, int Depth, int Remainder>
void multiply_float_row(const Byte* inputs, const Word* weights, Byte* out,
                        const Byte* out_end) noexcept {
  using Layout = layout::Interleaved<Block>;
  for (int channel = 0; out + 4 * channel != out_end; ++channel) {
    float sum = Layout::bias(weights, Depth, channel);
    for (int in = 0; in < Depth; ++in) {
      sum += load<float>(inputs, in) * Layout::weight(weights, Depth, channel, in);
    }
    store(out, channel, sum);
  }
}

/// Four pixels of `Channels` floats each, in blocks of 4. `pixels` is a table of the addresses of
/// their inputs. The first pixel's channels to compute are [out, out_end).
template <int Depth, int Channels>
void multiply_float_panel(const Byte* pixels, const Word* weights, Byte* out,
                          const Byte* out_end) noexcept {
  for (int pixel = 0; pixel < 4; ++pixel) {
    const int offset = 4 * pixel * Channels;
    multiply_float_row<4, Depth, Channels % 4>(load<const Byte*>(pixels + pixel * kAddressBytes),
                                               weights, out + offset, out_end + offset);
  }
}

/// Input channels [begin, end) of one pixel of a depthwise layer, each to `Multiplier` outputs.
/// That divides `Block`. `taps` is a table of the addresses of the window's pixels. `weights` and
/// `out` are at `begin`.
template <int Block, int Taps, int Remainder, int Multiplier>
void weigh_float_taps(const Byte* taps, const Word* weights, Byte* out, int begin,
                      int end) noexcept {
  using Layout = layout::Interleaved<Block>;
  for (int channel = 0; channel < (end - begin) * Multiplier; ++channel) {
    float sum = Layout::bias(weights, Taps, channel);
    for (int tap = 0; tap < Taps; ++tap) {
      sum +=
          load<float>(load<const Byte*>(taps + tap * kAddressBytes), begin + channel / Multiplier) *
          Layout::weight(weights, Taps, channel, tap);
    }
    store(out, channel, sum);
  }
}

}  // namespace kilonet::detail::portable

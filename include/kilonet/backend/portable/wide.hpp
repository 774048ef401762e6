// Tiles for 16-bit inputs and one block of a Wide layout: the specification of their twins in
// assembly. They give the sums, which for 8-bit weights have 32 bits.
//
// A panel holds the inputs of four pixels: each two inputs take four words, one for each pixel.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail {

template <int WeightBytes>
using WideSum = std::conditional_t<WeightBytes == 1, std::int32_t, std::int64_t>;

namespace portable {

template <int WeightBytes, int Block>
KILONET_INLINE std::int32_t wide_weight(const Word* weights, int lane, int in) noexcept {
  if constexpr (WeightBytes == 1)
    return load<std::int8_t>(weights + in / 4 * Block + lane, in % 2 * 2 + in % 4 / 2);
  return load<std::int16_t>(weights + in / 2 * Block + lane, in % 2);
}

/// Writes `Pairs` words of one pixel, or of four that lie `PixelStep` bytes apart, into a panel.
template <int Pairs, int Pixels, int PixelStep>
void spread(const Byte* inputs, Byte* panel) noexcept {
  for (int pixel = 0; pixel < Pixels; ++pixel) {
    for (int pair = 0; pair < Pairs; ++pair)
      copy<4>(panel + 16 * pair + 4 * pixel, inputs + pixel * PixelStep + 4 * pair);
  }
}

/// One pixel, straight from its `Depth` inputs, to a sum for each channel.
template <int WeightBytes, int Block, int Depth>
void sum_row(const Byte* inputs, const Word* weights, WideSum<WeightBytes>* sums) noexcept {
  for (int lane = 0; lane < Block; ++lane) {
    WideSum<WeightBytes> sum = 0;
    for (int in = 0; in < Depth; ++in)
      sum += load<std::int16_t>(inputs, in) * wide_weight<WeightBytes, Block>(weights, lane, in);
    sums[lane] = sum;
  }
}

/// One pixel, through the output stage: the channels [out, out_end) of a layout with 8-bit weights
/// in blocks of 4. The last block has `Remainder` channels, if not 0.
template <typename Layout, int Depth, int Remainder>
void multiply_wide_row(const Byte* inputs, const Word* weights, Byte* out,
                       const Byte* out_end) noexcept {
  for (int channel = 0; out + channel * kSizeOf<typename Layout::OutRaw> != out_end; ++channel) {
    std::int64_t sum = 0;
    for (int in = 0; in < Depth; ++in)
      sum += load<std::int16_t>(inputs, in) * Layout::weight(weights, Depth, channel, in);
    store(out, channel, Layout::finish(weights, Depth, channel, sum));
  }
}

/// Four pixels by two channels, to sums by pixel then channel.
template <int WeightBytes, int Quads>
void sum_panel(const Byte* panel, const Word* weights, WideSum<WeightBytes>* sums) noexcept {
  for (int i = 0; i < 8; ++i) {
    WideSum<WeightBytes> sum = 0;
    for (int in = 0; in < 4 * Quads; ++in) {
      sum += load<std::int16_t>(panel, in / 2 * 8 + i / 2 * 2 + in % 2) *
             wide_weight<WeightBytes, 2>(weights, i % 2, in);
    }
    sums[i] = sum;
  }
}

/// Four channels of a depthwise layer, `offset` bytes into each pixel that the table `taps` lists.
template <int Taps>
void sum_taps(const Byte* taps, const Word* weights, std::int64_t* sums, int offset) noexcept {
  for (int lane = 0; lane < 4; ++lane) {
    sums[lane] = 0;
    for (int tap = 0; tap < Taps; ++tap) {
      sums[lane] +=
          load<std::int16_t>(load<const Byte*>(taps + tap * kAddressBytes) + offset, lane) *
          load<std::int16_t>(weights + 2 * tap, lane);
    }
  }
}

}  // namespace portable
}  // namespace kilonet::detail

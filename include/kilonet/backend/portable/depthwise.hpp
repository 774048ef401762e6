// Depthwise tiles: the specification of their twins in assembly. Both compute one of the
// `Multiplier` outputs of each input channel, so outputs and weights lie that many channels apart.
#pragma once

#include <cstdint>

#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail {

/// Output rows of a 3x3 window, for `slide_3x3`. The assembly reads the members in this order.
struct Strip {
  std::int32_t padded_top;     ///< 1 for a first row whose window starts in the padding, else 0.
  std::int32_t inner_rows;     ///< Then rows whose window has three real rows.
  std::int32_t padded_bottom;  ///< 1 for a last row whose window ends in the padding, else 0.
  std::int32_t channels;
  std::int32_t padding;
};

/// The sizes that `slide_3x3` is built for. At most one column of padding lies on each side.
template <int InWidth, int OutWidth, int Channels, int Multiplier, int StrideY, int StrideX,
          int PaddingLeft, bool PaddedTop, bool PaddedBottom>
struct StripGeometry {
  static constexpr int kInWidth = InWidth;
  static constexpr int kOutWidth = OutWidth;
  static constexpr int kChannels = Channels;
  static constexpr int kMultiplier = Multiplier;
  static constexpr int kStrideY = StrideY;
  static constexpr int kStrideX = StrideX;  ///< 1 or 2.
  static constexpr int kPaddingLeft = PaddingLeft;
  static constexpr bool kPaddedTop = PaddedTop;  ///< Whether any strip has such a row.
  static constexpr bool kPaddedBottom = PaddedBottom;
};

namespace portable {

/// Input channels [begin, end) of one output pixel, a multiple of `Lanes`, which is 1 or 4. `taps`
/// holds the address of each tap's pixel in the layout's order. `weights` and `out` are at `begin`.
template <typename In, typename Layout, int Taps, int Lanes, int Multiplier>
void weigh_taps(const Byte* taps, const Word* weights, Byte* out, int begin, int end) noexcept {
  for (int channel = begin; channel < end; ++channel) {
    const int output = (channel - begin) * Multiplier;
    auto sum = Layout::bias(weights, Taps, output);
    using Sum = decltype(sum);
    for (int tap = 0; tap < Taps; ++tap) {
      const auto* pixel = load<const Byte*>(taps + Layout::position(Taps, tap) * kAddressBytes);
      sum += Sum{load<In>(pixel, channel)} * Layout::weight(weights, Taps, output, tap);
    }
    store(out, output, Layout::finish(weights, Taps, output, sum));
  }
}

/// A strip, one channel after another. `middle_row` is the middle row of the first window; the
/// input's rows are adjacent.
template <typename Layout, typename Geometry>
void slide_3x3(const Byte* middle_row, const Word* weights, Byte* out,
               const Strip& strip) noexcept {
  using G = Geometry;
  const int rows = strip.padded_top + strip.inner_rows + strip.padded_bottom;
  for (int channel = 0; channel < strip.channels; ++channel) {
    const int output = channel * G::kMultiplier;
    for (int pixel = 0; pixel < rows * G::kOutWidth; ++pixel) {
      const int y = pixel / G::kOutWidth;
      std::int32_t sum = Layout::bias(weights, 9, output);
      for (int tap = 0; tap < 9; ++tap) {
        const int row = y * G::kStrideY + tap / 3 - 1;
        const int column = pixel % G::kOutWidth * G::kStrideX + tap % 3 - G::kPaddingLeft;
        const bool padded = column < 0 || column >= G::kInWidth ||
                            (tap < 3 && y < strip.padded_top) ||
                            (tap >= 6 && y >= rows - strip.padded_bottom);
        const int at = (row * G::kInWidth + column) * G::kChannels + channel;
        sum += (padded ? strip.padding : load<std::int8_t>(middle_row, at)) *
               Layout::weight(weights, 9, output, tap);
      }
      store(out, pixel * G::kChannels * G::kMultiplier + output,
            Layout::finish(weights, 9, output, sum));
    }
  }
}

}  // namespace portable
}  // namespace kilonet::detail

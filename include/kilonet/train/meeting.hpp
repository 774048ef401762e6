// Which taps and which outputs of a window meet the input, and so are no padding.
#pragma once

#include "kilonet/tensor/tensor.hpp"
#include "kilonet/tensor/window.hpp"

namespace kilonet::detail {

/// The i < count for which start + i * step lies in [0, length). The size may be negative.
KILONET_DETAIL_INLINE constexpr Range indices_within(int start, int step, int count,
                                                     int length) noexcept {
  return {divide_up(greater(-start, 0), step),
          lesser(count, divide_up(greater(length - start, 0), step))};
}

/// Along one axis: `count` meetings of a tap, an output and an input, of which this is the first.
struct Meetings {
  int count;
  int tap;
  int output;
  int input;
};

/// A window's slide, with the lengths of its input and its output.
struct Sweep {
  Slide slide;
  int inputs;
  int outputs;

  /// The taps rise by 1, and the inputs by the dilation.
  KILONET_DETAIL_INLINE constexpr Meetings of_output(int output) const noexcept {
    const Range taps = indices_within(slide.origin(output), slide.dilation, slide.size, inputs);
    return {taps.size(), taps.begin, output, slide.origin(output) + taps.begin * slide.dilation};
  }

  /// The outputs rise by 1, and the inputs by the stride.
  KILONET_DETAIL_INLINE constexpr Meetings of_tap(int tap) const noexcept {
    const int start = tap * slide.dilation - slide.padding;
    const Range met = indices_within(start, slide.stride, outputs, inputs);
    return {met.size(), tap, met.begin, start + met.begin * slide.stride};
  }
};

/// The geometry of a layer from one picture to another. Offsets are in bytes.
template <typename Input, typename Output, typename Window>
struct Sweeps {
  using In = Picture<Input>;
  using Out = Picture<Output>;
  static constexpr Sweep kRows = {Window::kRows, In::kHeight, Out::kHeight};
  static constexpr Sweep kColumns = {Window::kColumns, In::kWidth, Out::kWidth};

  KILONET_DETAIL_INLINE static constexpr int input_at(Meetings rows, Meetings columns) noexcept {
    return rows.input * In::kRowBytes + columns.input * In::kPixelBytes;
  }
  KILONET_DETAIL_INLINE static constexpr int output_at(Meetings rows, Meetings columns) noexcept {
    return rows.output * Out::kRowBytes + columns.output * Out::kPixelBytes;
  }
  KILONET_DETAIL_INLINE static constexpr int tap_index(Meetings rows, Meetings columns) noexcept {
    return rows.tap * kColumns.slide.size + columns.tap;
  }
};

}  // namespace kilonet::detail

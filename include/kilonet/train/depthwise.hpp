// The passes of a depthwise convolution, as those of Dense. Weights are [height][width][channels].
#pragma once

#include "kilonet/numeric/exponential.hpp"
#include "kilonet/train/meeting.hpp"

namespace kilonet {
namespace detail {

/// A rectangle of pixels: the bytes from row to row and from pixel to pixel, and how many of the
/// layer's channels share a value.
template <int RowBytes, int PixelBytes, int Sharing = 1>
struct Pixels {
  const Byte* first;

  KILONET_INLINE float at(int row, int column, int channel) const noexcept {
    return load<float>(first + row * RowBytes + column * PixelBytes, channel / Sharing);
  }
};

struct Rectangle {
  int rows;
  int columns;
};

template <int Lanes, int Sharing, typename A, typename B>
KILONET_INLINE void add_lanes(A a, B b, Rectangle size, Byte* result, int first) noexcept {
  float sums[static_cast<unsigned>(Lanes)] = {};
  for (int row = 0; row < size.rows; ++row) {
    for (int column = 0; column < size.columns; ++column) {
#pragma GCC unroll 8
      for (int i = 0; i < Lanes; ++i)
        sums[i] += times(a.at(row, column, first + i), b.at(row, column, first + i));
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Lanes; ++i) {
    const int index = (first + i) / Sharing;
    store(result, index, load<float>(result, index) + sums[i]);
  }
}

/// result[channel / Sharing] += the sum of a * b over a rectangle.
template <int Channels, int Sharing, typename A, typename B>
KILONET_INLINE void add_by_channel(A a, B b, Rectangle size, Byte* result) noexcept {
  constexpr int kRest = Channels % 8;
  for (int first = 0; first < Channels - kRest; first += 8)
    add_lanes<8, Sharing>(a, b, size, result, first);
  if constexpr (kRest > 0) add_lanes<kRest, Sharing>(a, b, size, result, Channels - kRest);
}

}  // namespace detail

namespace train {

template <typename Input, typename Output, typename Window>
class Depthwise {
  using Meetings = detail::Meetings;
  using Sweeps = detail::Sweeps<Input, Output, Window>;
  using In = typename Sweeps::In;
  using Out = typename Sweeps::Out;
  static constexpr int kMultiplier = Out::kChannels / In::kChannels;
  static constexpr int kTapBytes = Out::kPixelBytes;

  template <int RowStep, int ColumnStep>
  using Inputs = detail::Pixels<RowStep * In::kRowBytes, ColumnStep * In::kPixelBytes, kMultiplier>;
  template <int RowStep, int ColumnStep>
  using Outputs = detail::Pixels<RowStep * Out::kRowBytes, ColumnStep * Out::kPixelBytes>;
  template <int RowStep, int ColumnStep>
  using Taps = detail::Pixels<RowStep * Window::kColumns.size * kTapBytes, ColumnStep * kTapBytes>;

 public:
  KILONET_KERNEL static void forward(const Byte* x, const Byte* weights, Byte* y) noexcept {
    for (int pixel = 0; pixel < Out::kHeight * Out::kWidth; ++pixel) {
      const Meetings rows = Sweeps::kRows.of_output(pixel / Out::kWidth);
      const Meetings columns = Sweeps::kColumns.of_output(pixel % Out::kWidth);
      if (rows.count <= 0 || columns.count <= 0) continue;
      detail::add_by_channel<Out::kChannels, 1>(
          Inputs<Window::kRows.dilation, Window::kColumns.dilation>{
              x + Sweeps::input_at(rows, columns)},
          Taps<1, 1>{weights + Sweeps::tap_index(rows, columns) * kTapBytes},
          {rows.count, columns.count}, y + pixel * Out::kPixelBytes);
    }
  }

  KILONET_KERNEL static void to_weights(const Byte* x, const Byte* dy, Byte* dw) noexcept {
    for (int tap = 0; tap < Window::kTaps; ++tap) {
      const Meetings rows = Sweeps::kRows.of_tap(tap / Window::kColumns.size);
      const Meetings columns = Sweeps::kColumns.of_tap(tap % Window::kColumns.size);
      if (rows.count <= 0 || columns.count <= 0) continue;
      detail::add_by_channel<Out::kChannels, 1>(
          Inputs<Window::kRows.stride, Window::kColumns.stride>{x +
                                                                Sweeps::input_at(rows, columns)},
          Outputs<1, 1>{dy + Sweeps::output_at(rows, columns)}, {rows.count, columns.count},
          dw + tap * kTapBytes);
    }
  }

  KILONET_KERNEL static void to_input(const Byte* dy, const Byte* weights, Byte* dx) noexcept {
    using Falling = Outputs<-Sweeps::kRows.output_step(), -Sweeps::kColumns.output_step()>;
    using Rising = Taps<Sweeps::kRows.tap_step(), Sweeps::kColumns.tap_step()>;
    for (int pixel = 0; pixel < In::kHeight * In::kWidth; ++pixel) {
      const Meetings rows = Sweeps::kRows.of_input(pixel / In::kWidth);
      const Meetings columns = Sweeps::kColumns.of_input(pixel % In::kWidth);
      if (rows.count <= 0 || columns.count <= 0) continue;
      detail::add_by_channel<Out::kChannels, kMultiplier>(
          Falling{dy + Sweeps::output_at(rows, columns)},
          Rising{weights + Sweeps::tap_index(rows, columns) * kTapBytes},
          {rows.count, columns.count}, dx + pixel * In::kPixelBytes);
    }
  }
};

}  // namespace train
}  // namespace kilonet

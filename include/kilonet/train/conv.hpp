// The passes of a convolution, as those of Dense. Weights are [height][width][inputs][channels].
#pragma once

#include "kilonet/backend/product.hpp"
#include "kilonet/train/meeting.hpp"

namespace kilonet::train {

/// A column of the output and a row of the window make one product, read where it lies: its rows
/// are the output's, and its depth is the window's row. So nothing is copied, and padding is free.
template <typename Input, typename Output, typename Window>
class Conv {
  using LineOrder = detail::LineOrder;
  using Sweeps = detail::Sweeps<Input, Output, Window>;
  static constexpr int kInputs = Sweeps::In::kChannels;
  static constexpr int kChannels = Sweeps::Out::kChannels;
  static constexpr int kInStride = Window::kRows.stride * Input::stride(0);
  static constexpr int kOutStride = Output::stride(0);

 public:
  KILONET_DETAIL_KERNEL static void forward(const Byte* x, const Byte* weights, Byte* y) noexcept {
    for_each_deep_product([=](Piece at) {
      detail::add_any_product<LineOrder::kWhole, LineOrder::kSideBySide>(
          {x + at.input, kInStride}, {weights + at.weights, kChannels}, {y + at.output, kOutStride},
          {at.pixels, at.depth, kChannels});
    });
  }

  KILONET_DETAIL_KERNEL static void to_weights(const Byte* x, const Byte* dy, Byte* dw) noexcept {
    for_each_deep_product([=](Piece at) {
      detail::add_any_product<LineOrder::kSideBySide, LineOrder::kSideBySide>(
          {x + at.input, kInStride}, {dy + at.output, kOutStride}, {dw + at.weights, kChannels},
          {at.depth, at.pixels, kChannels});
    });
  }

  KILONET_DETAIL_KERNEL static void to_input(const Byte* dy, const Byte* weights,
                                             Byte* dx) noexcept {
    for_each_product([=](Piece at) {
      detail::add_any_product<LineOrder::kWhole, LineOrder::kWhole>(
          {dy + at.output, kOutStride}, {weights + at.weights, kChannels},
          {dx + at.input, kInStride}, {at.pixels, kChannels, at.depth});
    });
  }

 private:
  /// Three offsets in bytes, and two sizes.
  struct Piece {
    int input;
    int weights;
    int output;
    int pixels;
    int depth;
  };

  /// A sequence's whole window lies in one piece too. Neighbouring windows overlap, so to_input
  /// cannot write them as rows.
  template <typename Visit>
  KILONET_DETAIL_INLINE static void for_each_deep_product(Visit visit) noexcept {
    constexpr detail::Slide kSlide = Window::kRows;
    if constexpr (Sweeps::In::kWidth > 1 || Sweeps::Out::kWidth > 1 || Window::kColumns.size > 1 ||
                  Window::kColumns.padding > 0 || kSlide.dilation > 1) {
      for_each_product(visit);
    } else {
      constexpr int kInsideEnd = Sweeps::kRows.of_tap(kSlide.size - 1).output +
                                 Sweeps::kRows.of_tap(kSlide.size - 1).count;
      for (int output = 0, count = 0; output < Sweeps::Out::kHeight; output += count) {
        const detail::Meetings taps = Sweeps::kRows.of_output(output);
        count = taps.count == kSlide.size ? kInsideEnd - output : 1;
        if (taps.count <= 0) continue;
        visit({Sweeps::input_at(taps, {}), 4 * taps.tap * kInputs * kChannels,
               Sweeps::output_at(taps, {}), count, taps.count * kInputs});
      }
    }
  }

  template <typename Visit>
  KILONET_DETAIL_INLINE static void for_each_product(Visit visit) noexcept {
    for (int tap = 0; tap < Window::kRows.size; ++tap) {
      const detail::Meetings rows = Sweeps::kRows.of_tap(tap);
      for (int column = 0; rows.count > 0 && column < Sweeps::Out::kWidth; ++column) {
        detail::Meetings columns = Sweeps::kColumns.of_output(column);
        const int adjacent = Window::kColumns.dilation == 1 ? columns.count : 1;
        for (; columns.count > 0; columns.count -= adjacent) {
          visit({Sweeps::input_at(rows, columns),
                 4 * Sweeps::tap_index(rows, columns) * kInputs * kChannels,
                 Sweeps::output_at(rows, columns), rows.count, adjacent * kInputs});
          ++columns.tap;
          columns.input += Window::kColumns.dilation;
        }
      }
    }
  }
};

}  // namespace kilonet::train

// Shapes as run-time values.
#pragma once

#include "kilonet/tensor/tensor.hpp"
#include "kilonet/tensor/window.hpp"

namespace kilonet::test {

/// A window along one axis of a picture.
struct Line {
  int inputs = 1;
  int outputs = 1;
  int taps = 1;
  int stride = 1;
  int padding = 0;
  int dilation = 1;

  constexpr int input_at(int output, int tap) const {
    return output * stride + tap * dilation - padding;
  }
  constexpr bool contains(int input) const { return input >= 0 && input < inputs; }
};

struct Geometry {
  Line rows;
  Line columns;
  int in_channels = 1;
  int out_channels = 1;

  constexpr int taps() const { return rows.taps * columns.taps; }

  /// Lists the input pixel under each tap, row by row, or kInPadding. Pixels count on from one
  /// picture of a batch to the next.
  constexpr void list_taps(int out_pixel, int* in_pixels) const {
    const int picture = out_pixel / columns.outputs / rows.outputs;
    for (int tap = 0; tap < taps(); ++tap) {
      const int y = rows.input_at(out_pixel / columns.outputs % rows.outputs, tap / columns.taps);
      const int x = columns.input_at(out_pixel % columns.outputs, tap % columns.taps);
      const bool inside = rows.contains(y) && columns.contains(x);
      in_pixels[tap] = inside ? (picture * rows.inputs + y) * columns.inputs + x : kInPadding;
    }
  }

  static constexpr int kInPadding = -1;
};

template <int Size, int Stride, int Padding, int Dilation>
constexpr Line line_of(Axis<Size, Stride, Padding, Dilation> /*axis*/, int inputs, int outputs) {
  return {inputs, outputs, Size, Stride, Padding, Dilation};
}

template <typename Input, typename Output, typename Vertical, typename Horizontal>
constexpr Geometry geometry_of(Window<Vertical, Horizontal> /*window*/) {
  return {line_of(Vertical{}, Input::dim(0), Output::dim(0)),
          line_of(Horizontal{}, Input::dim(1), Output::dim(1)), Input::dim(2), Output::dim(2)};
}

/// The dimensions of a tensor of any rank.
struct Dimensions {
  const int* sizes;
  int rank;

  /// Where value `index` falls in a tensor that has size 1 on some of these axes.
  constexpr int project(int index, Dimensions onto) const {
    int projected = 0;
    for (int axis = rank - 1, stride = 1; axis >= 0; --axis) {
      projected += index % sizes[axis] % onto.sizes[axis] * stride;
      index /= sizes[axis];
      stride *= onto.sizes[axis];
    }
    return projected;
  }
};

template <typename Tensor>
inline constexpr Dimensions kDimensionsOf = {Tensor::kShape.data(), Tensor::kRank};

}  // namespace kilonet::test

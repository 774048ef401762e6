// The operations of a graph. Pictures are batch, height, width, channels.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "kilonet/tensor/window.hpp"

namespace kilonet::compiler {

enum class Activation { kNone, kRelu, kRelu6, kReluMinus1To1 };

struct WindowAxis {
  detail::Slide slide;
  int padding_after = 0;
};

struct SlidingWindow {
  WindowAxis rows;
  WindowAxis columns;
  /// Pad so that each stride gives one output. Shape inference turns this into numbers.
  bool same = false;
};

namespace op {

/// Inputs: values, weights [channels, depth], and perhaps a bias.
struct Dense {
  Activation activation;
  bool keep_dims;
};

/// Inputs: a picture, weights [channels, height, width, input channels], and perhaps a bias.
struct Conv {
  SlidingWindow window;
  Activation activation;
};

/// Inputs: a picture, weights [1, height, width, channels], and perhaps a bias.
struct Depthwise {
  SlidingWindow window;
  Activation activation;
};

struct Pool {
  bool average;
  SlidingWindow window;
  Activation activation;
};

/// Inputs: values and axes.
struct Mean {
  bool keep_dims;
};

/// Inputs: two that broadcast.
struct Binary {
  enum class Function { kAdd, kMul } function;
  Activation activation;
};

/// A function of each value. kConvert changes the scale or the type alone.
struct Unary {
  enum class Function { kLogistic, kTanh, kRelu, kRelu6, kConvert } function;
};

/// Inputs: values, paddings [rank, 2], and perhaps the value to pad with in place of 0.
struct Pad {};

struct Softmax {
  float beta;
};

/// Inputs: values, and the new shape, of which one size may be -1.
struct Reshape {};

/// With no axes, every axis of size 1 goes.
struct Squeeze {
  std::vector<int> axes;
};

/// Inputs: values and an axis.
struct ExpandDims {};

// These compute shapes, and fold into constants.

struct ShapeOf {};

/// Inputs: a vector, and one begin, end and stride.
struct Slice {
  bool from_start;
  bool to_end;
  bool to_scalar;
};

/// Joins scalars or vectors into one vector.
struct Join {};

}  // namespace op

using Operation = std::variant<op::Dense, op::Conv, op::Depthwise, op::Pool, op::Mean, op::Binary,
                               op::Unary, op::Pad, op::Softmax, op::Reshape, op::Squeeze,
                               op::ExpandDims, op::ShapeOf, op::Slice, op::Join>;

/// Whether the output is the first input's bytes under another shape.
inline bool is_reshape(const Operation& operation) {
  return std::holds_alternative<op::Reshape>(operation) ||
         std::holds_alternative<op::Squeeze>(operation) ||
         std::holds_alternative<op::ExpandDims>(operation);
}

}  // namespace kilonet::compiler

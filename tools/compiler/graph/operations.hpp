// The operations of a graph. Pictures are batch, height, width, channels; sequences are batch,
// time, channels, and slide as pictures of width 1.
#pragma once

#include <cmath>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "graph/tensor.hpp"
#include "kilonet/tensor/window.hpp"

namespace kilonet::compiler {

/// The real range that a layer clamps its results to.
struct Activation {
  float low = -INFINITY;
  float high = INFINITY;

  bool is_none() const { return low == -INFINITY && high == INFINITY; }
};

struct WindowAxis {
  detail::Slide slide;
  int padding_after = 0;

  bool is_padded() const { return slide.padding != 0 || padding_after != 0; }
  bool is_pointwise() const { return slide.size == 1 && slide.stride == 1 && !is_padded(); }

  /// Pads so that each stride of `length` gives one output. An odd cell goes after the input.
  void pad_same(int length);
};

struct SlidingWindow {
  WindowAxis rows;
  WindowAxis columns;

  bool is_padded() const { return rows.is_padded() || columns.is_padded(); }
};

/// kilonet::function has the formulas. kIdentity may change the scale or the type; to an index it
/// rounds toward 0.
enum class Function {
  kIdentity,
  kClamp,
  kLeakyRelu,
  kThreshold,
  kLogistic,
  kTanh,
  kHardSigmoid,
  kHardSwish,
  kSilu,
  kElu,
  kGelu,
  kGeluTanh,
  kSoftplus,
  kSoftsign,
  kExp,
  kAbs,
  kErf,
  kLog,
  kSqrt,
  kSin,
  kCos,
  kAtan,
  kFloor,
  kCeil,
  kRound,
  kPower
};

/// The indices start + i * step, for i < count. A step of 0 repeats.
struct Span {
  int start;
  int step;
  int count;
};

namespace op {

/// Inputs: values [..., depth], weights [channels, depth], and perhaps a bias.
struct Dense {
  Activation activation;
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

/// Padding does not count.
struct Pool {
  bool average;
  SlidingWindow window;
  Activation activation;
};

/// The axes stay, with size 1.
struct Reduce {
  enum class Kind { kMean, kSum, kMax } kind;
  Axes axes;
};

/// Inputs: two of one rank, whose axes of size 1 repeat. The library's layers give the formulas. In
/// int32 it works on the raw values.
struct Binary {
  enum class Kind {
    kAdd,
    kSub,
    kMul,
    kDiv,
    kMaximum,
    kMinimum,
    kPrelu,
    kGreater,
    kAtLeast,
    kEqual,
    kMask,
    kPower,
    kRemainder,
    kSquaredDifference
  } kind;
  Activation activation = {};
};

struct Unary {
  Function function;
  float a = 0;
  float b = 0;
  /// If not empty, the table of a Lookup, where an importer has worked out the raw results by the
  /// rules of its format.
  std::vector<std::int32_t> table = {};
};

/// Along the last axis. `beta` scales the input.
struct Softmax {
  float beta = 1;
};

/// (x - mean) / sqrt(variance + epsilon) along the last axis.
struct LayerNorm {
  float epsilon;
};

/// Along the last axis, for int8. In float, simpler operations make up these two.
struct LogSoftmax {};
struct L2Norm {};

/// Bilinear, for a picture of integers. It has the place in the input of each row and column.
struct Resize {
  Floats rows;
  Floats columns;
};

/// Inputs: codes, scores and anchors, each a matrix. kilonet::Detect tells the rest.
struct Detect {
  int classes;
  int most;
  int most_per_class;
  float least_score;
  float most_overlap;
  Floats divisors;
};

/// Inputs: [batch, m, k] and [batch, n, k], where a batch of 1 repeats. Output: [batch, m, n].
struct MatMul {};

/// Along the last axis, which stays with size 1: the index of the first greatest value, or least.
struct ArgMax {
  bool least = false;
};

/// Inputs: values, and a vector of indices that stand in for `axis`. A negative index counts from
/// the back, and one beyond an end gives that end.
struct Take {
  int axis;
};

/// Inputs: values; indices as for Take; and what Take is to give of the output.
struct Put {
  int axis;
};

/// Inputs: a sequence; the input's weights [gates * units, features] and bias; the hidden state's
/// weights [gates * units, units] and bias; the initial hidden state [batch, units], and an LSTM's
/// memory. Outputs: the hidden state of each step, then the last states. The library's layers give
/// the formulas and the order of the gates.
///
/// A node that starts from 0 may lack the states, as inputs and outputs alike.
struct Recurrent {
  enum class Cell { kSimple, kGru, kGruResetBefore, kLstm } cell;
  bool backward = false;
  Unary activation = {Function::kTanh};
  Unary gate = {Function::kLogistic};
  Unary recall = activation;  ///< Of an LSTM's memory.
  float memory_limit = INFINITY;
  float memory_scale = 0;  ///< Of an integer LSTM.
  /// If not, the first output is the last step alone, [batch, units].
  bool sequence = true;

  static constexpr int kFirstState = 5;
  int gates() const { return cell == Cell::kSimple ? 1 : cell == Cell::kLstm ? 4 : 3; }
  int states() const { return cell == Cell::kLstm ? 2 : 1; }
};

/// `value` is raw.
struct Pad {
  std::vector<int> before;
  std::vector<int> after;
  float value;
};

/// Only a kernel of the application's can compute it.
struct Custom {
  std::string name;
  std::string options;
  std::vector<Tensor> results;
};

// The rest move values, of any type.

struct Reshape {
  Shape shape;
};

/// Axis i of the output is axis order[i] of the input.
struct Transpose {
  Axes order;
};

/// A span for each axis.
struct Slice {
  std::vector<Span> spans;
};

struct Gather {
  int axis;
  std::vector<int> indices;
};

struct Concat {
  int axis;
};

// The ring buffers of a streamed model, which are added after all else. A ring is [steps, values].

/// Inputs: a ring, the index of its oldest step, and a new step. Outputs: the first two, updated.
struct RingPush {};

/// Inputs: a ring and the index of its oldest step. Output: that step, and each `stride`th after
/// it.
struct RingRead {
  int stride;
  int steps;
};

}  // namespace op

using Operation = std::variant<op::Dense, op::Conv, op::Depthwise, op::Pool, op::Reduce, op::Binary,
                               op::Unary, op::Softmax, op::LayerNorm, op::MatMul, op::ArgMax,
                               op::Take, op::Put, op::Recurrent, op::Pad, op::Custom, op::Reshape,
                               op::Transpose, op::Slice, op::Gather, op::Concat, op::RingPush,
                               op::RingRead, op::LogSoftmax, op::L2Norm, op::Resize, op::Detect>;

template <typename... Ops>
bool is_one_of(const Operation& operation) {
  return (std::holds_alternative<Ops>(operation) || ...);
}

/// Whether its effect is Traits::kMoves, and Traits::kMovesByIndex. graph/traits.hpp has the rest.
bool moves_values(const Operation& operation);
bool moves_by_index(const Operation& operation);

/// Whether it keeps the real values, in whatever format.
inline bool converts(const Operation& operation) {
  const auto* unary = std::get_if<op::Unary>(&operation);
  return unary != nullptr && unary->function == Function::kIdentity;
}

inline bool is_weighted(const Operation& operation) {
  return is_one_of<op::Dense, op::Conv, op::Depthwise>(operation);
}

inline bool has_weights(const Operation& operation) {
  return is_weighted(operation) || is_one_of<op::Recurrent>(operation);
}

/// Null for an operation that has none.
Activation* activation_of(Operation& operation);
SlidingWindow* window_of(Operation& operation);
inline const Activation* activation_of(const Operation& operation) {
  return activation_of(const_cast<Operation&>(operation));
}
inline const SlidingWindow* window_of(const Operation& operation) {
  return window_of(const_cast<Operation&>(operation));
}

/// How an operation reads an input of `shape`.
Walk walk_of(const op::Transpose& transpose, const Shape& shape);
Walk walk_of(const op::Slice& slice, const Shape& shape);

/// One picture of a batch.
struct PictureShape {
  int height;
  int width;
  int channels;

  static PictureShape of(const Shape& batch) {
    return {batch[1], batch.size() == 4 ? batch[2] : 1, batch.back()};
  }

  Shape dims() const { return {height, width, channels}; }
  int pixels() const { return height * width; }
};

/// Whether the window reaches into its padding for some pixel of `out`.
bool reads_padding(const SlidingWindow& window, PictureShape in, PictureShape out);

}  // namespace kilonet::compiler

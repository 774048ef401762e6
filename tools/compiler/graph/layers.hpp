// Computing values, in the terms that frameworks use. Negative axes count from the back.
#pragma once

#include <optional>

#include "graph/moves.hpp"

namespace kilonet::compiler {

/// The operand of lower rank gains axes in front.
Value combine(const op::Binary& binary, Value a, Value b);

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator+(Value a, float b);
Value operator*(Value a, float b);
Value operator-(Value a);
Value reciprocal(Value x);

Value map(const op::Unary& unary, Value x);
Value relu(Value x);
Value mish(Value x);
Value power(Value x, float exponent);

/// As a C++ cast: a constant to float or to integers, or an 8-bit input to float.
Value cast(Value x, ElementType type);

Value reduce(op::Reduce::Kind kind, Value x, const Axes& axes, bool keep_axes);
Value reduce_min(Value x, const Axes& axes, bool keep_axes);

/// The product of a constant vector of integers.
Value product_of(Value x, bool keep_axis);

/// These work over `axes` together.
Value softmax(Value x, const Axes& axes);
Value log_softmax(Value x, const Axes& axes);
Value normalise(Value x, const Axes& axes, float epsilon);

/// Constant `values`, one for each index of `axes`, with the rank of `x`.
Value along(Value values, Value x, const Axes& axes);

/// As in NumPy. One operand is a constant matrix or vector.
Value matmul(Value a, Value b);

struct Weights {
  Value values;
  std::optional<Value> bias;
};

/// Applies a Dense, a Conv or a Depthwise. A picture of one row slides as a sequence.
Value weigh(Operation operation, Value x, const Weights& weights);

/// The weights are [channels, height, width, input channels of a group].
Value convolve(Value x, const Weights& weights, const SlidingWindow& window);

/// Along `axis`, the value at each of `positions`: the one below, or with `linear` between two.
/// Positions beyond an end give that end.
Value resample(Value x, int axis, const Floats& positions, bool linear);

}  // namespace kilonet::compiler

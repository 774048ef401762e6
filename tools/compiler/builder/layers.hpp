// Computing values, in the terms that frameworks use. Negative axes count from the back.
#pragma once

#include "builder/biases.hpp"
#include "builder/moves.hpp"
#include "builder/weighted.hpp"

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
Value tangent(Value x);
/// Also of whole numbers.
Value absolute(Value x);
Value power(Value x, float exponent);

/// The same real values, in the type and scale of `like`.
Value convert(Value x, const Tensor& like);

/// As a C++ cast, but it saturates. What the device computes stays in int32 where int64 is asked.
Value cast(Value x, ElementType type);

/// One float, or one whole number if `x` holds those.
Value constant_like(Value x, float value);

/// Reduces by a function of two values, in as many layers as the axes have bits.
Value reduce_pairwise(op::Binary::Kind kind, Value x, const Axes& axes, bool keep_axes);

/// Of floats, or of int32 without a zero point. An `exclusive` sum leaves out its own value.
Value running_sum(Value x, int axis, bool exclusive, bool backward);

/// The index of the first greatest value, or `least`. The axis goes.
Value arg_max(Value x, int axis, bool least);

Value reduce(op::Reduce::Kind kind, Value x, const Axes& axes, bool keep_axes);
Value reduce_min(Value x, const Axes& axes, bool keep_axes);

/// These work over `axes` together.
Value softmax(Value x, const Axes& axes);
Value log_softmax(Value x, const Axes& axes);
Value layer_norm(Value x, const Axes& axes, float epsilon);

/// Constant `values`, one for each index of `axes`, with the rank of `x`.
Value along(Value values, Value x, const Axes& axes);

/// As in NumPy. With a constant matrix of floats, or of integers for a layer that gives the
/// type of `a`, it is a Dense.
Value matmul(Value a, Value b);

/// Along `axis`, the value at each of `positions`: the one below, or with `linear` between two.
/// Positions beyond an end give that end.
Value resample(Value x, int axis, const Floats& positions, bool linear);

}  // namespace kilonet::compiler

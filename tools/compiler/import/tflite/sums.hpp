// Recipes that pass through int32 tensors. Those have a scale, so each keeps its real meaning.
#pragma once

#include <optional>

#include "builder/layers.hpp"

namespace kilonet::compiler {

/// The real values in int32, with this scale and no zero point.
Value in_steps_of(Value x, float scale);

/// The sum of int32 values of one scale. A constant without one counts in the steps of `a`.
Value add_steps(Value a, Value b);

/// The unrounded sums of an op::MatMul, and a bias that broadcasts.
Value sums_of_products(Value a, Value b, std::optional<Value> bias);

/// Takes a sum of `count` int8 values, in their steps, to `output`. As in TFLite Micro's ADD_N and
/// CUMSUM, the sum starts from a raw 0, not from a real one.
Value finish_sum(Value sum, int count, const Tensor& input, const Tensor& output);

}  // namespace kilonet::compiler

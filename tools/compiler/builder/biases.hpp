// The biases that training needs, while a graph is built.
#pragma once

#include <optional>

#include "builder/builder.hpp"

namespace kilonet::compiler {

/// Zeros of `shape` if the layer that is being built is trained, and else none. They are floats, or
/// for integer weights have the type `sums`.
std::optional<Value> trained_bias(Value weights, const Shape& shape,
                                  ElementType sums = ElementType::kInt32);

/// `sum` is a constant: `gain` times `term`, plus others. The result has its values, and tells
/// where in the file a change of them could go.
Value with_term(Value sum, Value term, Value gain);

}  // namespace kilonet::compiler

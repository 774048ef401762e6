// A layer that is trained has a bias that learns. Converters drop a bias of zeros, and exporters
// move one into a later sum, so the file may not show it.
#pragma once

#include <optional>

#include "graph/builder.hpp"

namespace kilonet::compiler {

inline bool is_added_bias(const Tensor& tensor) { return tensor.origin && tensor.origin->is_added; }

/// Zeros with the name, type and shape of `like`. See Origin for `operator_offset`.
Tensor as_added_bias(const Tensor& like, int operator_offset = -1);

/// Zeros of `shape` if the layer that is being built is trained, and else none. They are floats, or
/// for integer weights have the type `sums`.
std::optional<Value> learners_bias(Value weights, const Shape& shape,
                                   ElementType sums = ElementType::kInt32);

/// `sum` is a constant: `gain` times `term`, plus others. The result has its values, and tells
/// where in the file a change of them could go.
Value with_term(Value sum, Value term, Value gain);

}  // namespace kilonet::compiler

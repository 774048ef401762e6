#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// The shape of a node's output. Refuses inputs whose shapes do not suit the operation.
/// A window takes its size from the weights, and "same" padding becomes numbers.
Shape infer_shape(const Graph& graph, Node& node);

/// The elements that an op::Slice takes.
std::vector<std::int64_t> sliced(const op::Slice& slice, const Operands& operands);

/// For each axis of an op::Mean's input, whether it is reduced.
std::vector<bool> reduced_axes(const Operands& operands);

}  // namespace kilonet::compiler

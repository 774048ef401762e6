// A constant that is NaN spoils a model's results in its own runtime, but the device's clamps and
// integers would turn it into a plausible number.
#pragma once

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// After a node was folded: gives its result NaN where an input has one, as the frameworks do.
void propagate_nan(const Operands& operands, Tensor& result);

/// Refuses each layer that computes with NaN or with infinite weights, and an output that is NaN.
void require_numbers(const Graph& graph);

}  // namespace kilonet::compiler

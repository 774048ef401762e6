#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// If an operation treats each index of its input's `axis` alone: makes it suit a single one, and
/// returns that axis of the output. Not for a recurrent layer.
std::optional<int> for_one_step(Operation& operation, const Shape& input, int axis);

}  // namespace kilonet::compiler

#pragma once

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// The shape of a node's first output. Refuses inputs that do not suit the operation.
Shape infer_shape(const Operands& operands);

}  // namespace kilonet::compiler

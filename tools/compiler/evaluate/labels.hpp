// Follows single elements through a graph.
#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// A number for each element of a tensor.
using Labels = std::vector<int>;

/// The labels of a move's output, from those of each input.
Labels moved_labels(const Operands& move, const std::vector<Labels>& inputs);

/// `count` labels from `first` up.
inline Labels labels_from(int first, int count) { return axes_between(first, first + count); }

}  // namespace kilonet::compiler

// Rolls the rounds of a loop up again, as far as they are alike.
#pragma once

#include <map>
#include <set>

#include "graph/graph.hpp"

namespace kilonet::compiler {

struct Loop {
  /// The index of its layer in the file.
  int layer;
  int rounds;
};

struct Rolled {
  Graph graph;
  /// By the first output of each node of a body. A body's nodes follow one another.
  std::map<TensorId, Loop> loops = {};
  /// The results of those Reshapes that must copy.
  std::set<TensorId> copies = {};
  /// For each value that a round leaves to the next, the tensor in whose place it is written.
  std::map<TensorId, TensorId> carried = {};
};

[[nodiscard]] Rolled roll_loops(Graph graph);

}  // namespace kilonet::compiler

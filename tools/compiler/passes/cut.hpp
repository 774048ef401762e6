// Cuts a graph into groups that run one after another.
#pragma once

#include <map>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

struct Grouping {
  int count = 0;
  /// By a layer's index in the file.
  std::map<int, int> groups;
  /// The group of all other layers.
  int rest = 0;
};

/// Where a graph's parts go.
struct Cut {
  /// The group of each node and of each state.
  std::vector<int> nodes;
  std::vector<int> states;
  /// What each group but the last hands to the next, for that one or for a later one.
  std::vector<std::vector<TensorId>> links;
};

/// Refuses a grouping that cannot run.
Cut plan_cut(const Graph& graph, const Grouping& grouping);

Graph group_of(Graph graph, const Cut& cut, int group);

}  // namespace kilonet::compiler

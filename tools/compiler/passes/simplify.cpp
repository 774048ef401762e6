#include <algorithm>
#include <utility>

#include "passes/passes.hpp"

namespace kilonet::compiler {

Graph remove_dead_nodes(Graph graph) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) needed[id] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!needed[node->output]) continue;
    for (const TensorId id : node->inputs) needed[id] = true;
  }
  const auto is_dead = [&](const Node& node) { return !needed[node.output]; };
  graph.nodes.erase(std::remove_if(graph.nodes.begin(), graph.nodes.end(), is_dead),
                    graph.nodes.end());
  return graph;
}

Graph simplify(Graph graph) {
  verify(graph);
  for (const auto pass : {infer_and_fold, fold_padding, remove_dead_nodes}) {
    graph = pass(std::move(graph));
    verify(graph);
  }
  return graph;
}

}  // namespace kilonet::compiler

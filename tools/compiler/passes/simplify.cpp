#include <algorithm>
#include <utility>

#include "passes/passes.hpp"
#include "passes/source_views.hpp"

namespace kilonet::compiler {

Graph remove_dead_nodes(Graph graph) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) needed[id] = true;
  for (const State& state : graph.states) needed[state.after] = true;
  const auto is_dead = [&](const Node& node) {
    return std::none_of(node.outputs.begin(), node.outputs.end(),
                        [&](TensorId id) { return bool{needed[id]}; });
  };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (is_dead(*node)) continue;
    for (const TensorId id : node->inputs) needed[id] = true;
  }
  graph.nodes.erase(std::remove_if(graph.nodes.begin(), graph.nodes.end(), is_dead),
                    graph.nodes.end());
  return graph;
}

Graph simplify(Graph graph) {
  graph = with_source_views(std::move(graph));
  // Some gains lie on the last axis before the transposes move, and others after.
  for (const auto pass : {remove_dead_nodes, fold_into_layers, sink_transposes, fold_into_layers,
                          fold_padding, fold_crops, fold_into_layers, trim_recurrent}) {
    graph = remove_dead_nodes(pass(std::move(graph)));
    verify(graph);
  }
  return graph;
}

}  // namespace kilonet::compiler

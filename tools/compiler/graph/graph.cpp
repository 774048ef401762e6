#include "graph/graph.hpp"

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

std::string describe(const SourceLayer& layer) {
  const std::string kind = literal(layer.kind);
  return fmt::format("layer {} ({} {})", layer.index, kind.substr(1, kind.size() - 2),
                     literal(layer.name));
}

TensorId Graph::add(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return tensors.size() - 1;
}

std::vector<int> Graph::count_readers() const {
  std::vector<int> readers(tensors.size());
  for (const Node& node : nodes) {
    for (const TensorId id : node.inputs) ++readers[id];
  }
  for (const TensorId id : outputs) ++readers[id];
  for (const State& state : states) ++readers[state.after];
  return readers;
}

Graph graph_of(const Operands& operands) {
  Graph graph;
  graph.calibrated = operands.graph.calibrated;
  graph.updatable = operands.graph.updatable;
  Node& node = graph.nodes.emplace_back(operands.node);
  for (std::vector<TensorId>* ids : {&node.inputs, &node.outputs}) {
    for (TensorId& id : *ids) id = graph.add(operands.graph.tensors[id]);
  }
  return graph;
}

void verify(const Graph& graph) {
  std::vector<bool> written;
  for (const Tensor& tensor : graph.tensors) written.push_back(tensor.data.has_value());
  const auto read = [&](TensorId id) {
    if (written.at(id)) return;
    refuse("nothing writes {} before it is read; export the model again",
           literal(graph.tensors[id].name));
  };
  const auto write = [&](TensorId id) {
    if (written.at(id)) {
      refuse("{} is written twice; export the model again", literal(graph.tensors[id].name));
    }
    written[id] = true;
  };

  if (graph.inputs.empty() || graph.outputs.empty()) {
    refuse("the model has no input or no output; export it again");
  }
  for (const TensorId id : graph.inputs) write(id);
  for (const State& state : graph.states) write(state.before);
  for (const Node& node : graph.nodes) {
    concerning(describe(node.source), [&] {
      for (const TensorId id : node.inputs) read(id);
      for (const TensorId id : node.outputs) write(id);
    });
  }
  for (const TensorId id : graph.outputs) read(id);
  for (const State& state : graph.states) read(state.after);
}

}  // namespace kilonet::compiler

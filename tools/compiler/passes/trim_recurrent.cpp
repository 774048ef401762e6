#include <map>
#include <utility>

#include "passes/passes.hpp"

namespace kilonet::compiler {
namespace {

/// Whether a slice takes just the step that the layer computes last.
bool takes_last_step(const Operands& slice, const Operands& layer) {
  const Shape& shape = layer.output().shape;
  const int last = std::get<op::Recurrent>(layer.node.operation).backward ? 0 : shape[1] - 1;
  const op::Slice step = {{{0, 1, shape[0]}, {last, 1, 1}, {0, 1, shape[2]}}};
  return slice.output().has_format_of(layer.output(1)) &&
         walk_of(std::get<op::Slice>(slice.node.operation), slice.input().shape).offsets() ==
             walk_of(step, shape).offsets();
}

/// Reads the hidden state in place of a sequence's last step.
void read_last_steps(Graph& graph) {
  std::map<TensorId, const Node*> sequences;
  for (Node& node : graph.nodes) {
    if (is_one_of<op::Recurrent>(node.operation)) sequences[node.output()] = &node;
    const auto layer = sequences.find(node.inputs[0]);
    if (layer == sequences.end()) continue;
    if (is_one_of<op::Reshape>(node.operation)) sequences[node.output()] = layer->second;
    if (is_one_of<op::Slice>(node.operation) &&
        takes_last_step({graph, node}, {graph, *layer->second})) {
      node.operation = op::Reshape{graph.tensors[node.output()].shape};
      node.inputs = {layer->second->outputs[1]};
      if (node.source.index == layer->second->source.index)
        graph.tensors[node.inputs[0]].view = graph.tensors[node.output()].view;
    }
  }
}

void trim(Node& node, Graph& graph, const std::vector<int>& readers) {
  auto& layer = std::get<op::Recurrent>(node.operation);
  layer.sequence = readers[node.output()] != 0;
  if (!layer.sequence) {
    graph.tensors[node.output()].shape = graph.tensors[node.outputs[1]].shape;
    graph.tensors[node.output()].view = graph.tensors[node.outputs[1]].view;
  }
  for (int i = 0; i < layer.states(); ++i) {
    const Tensor& initial = graph.tensors[node.inputs[op::Recurrent::kFirstState + i]];
    const bool is_read = readers[node.outputs[1 + i]] != 0 && (layer.sequence || i > 0);
    if (is_read || initial.data != initial.zeros().data) return;
  }
  node.inputs.resize(op::Recurrent::kFirstState);
  node.outputs = {node.outputs[layer.sequence ? 0 : 1]};
}

}  // namespace

Graph trim_recurrent(Graph graph) {
  read_last_steps(graph);
  graph = remove_dead_nodes(std::move(graph));
  const std::vector<int> readers = graph.count_readers();
  for (Node& node : graph.nodes) {
    if (is_one_of<op::Recurrent>(node.operation)) trim(node, graph, readers);
  }
  return graph;
}

}  // namespace kilonet::compiler

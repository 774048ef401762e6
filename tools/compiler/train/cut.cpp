#include "train/cut.hpp"

#include <algorithm>
#include <cmath>

#include "evaluate/evaluate.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Leaves the nodes of the head, or the others. Returns the features.
std::vector<TensorId> keep_part(Graph& graph, bool keeps_head) {
  const std::set<TensorId> head = head_tensors(graph);
  std::vector<TensorId> features;
  std::vector<Node> kept;
  for (const Node& node : graph.nodes) {
    const bool is_in_head = head.count(node.output()) != 0;
    if (is_in_head == keeps_head) kept.push_back(node);
    for (const TensorId id : is_in_head ? node.inputs : std::vector<TensorId>()) {
      if (head.count(id) == 0 && !graph.tensors[id].data &&
          std::count(features.begin(), features.end(), id) == 0)
        features.push_back(id);
    }
  }
  graph.nodes = std::move(kept);
  return features;
}

/// A converter may drop a ReLU or a ReLU6 where the range of int8 does its work.
void restore_activation(Activation& activation, const Tensor& output) {
  if (output.type != ElementType::kInt8 || output.zero_point() != -128 || !activation.is_none())
    return;
  activation = {0, std::abs(255 * output.scale() - 6) < 1e-4F ? 6 : INFINITY};
}

}  // namespace

std::set<TensorId> head_tensors(const Graph& graph) {
  if (graph.outputs.size() != 1)
    refuse("training takes a model of one output, not {}; export it with one",
           graph.outputs.size());
  std::set<TensorId> head;
  const auto is_in_head = [&](TensorId id) { return head.count(id) != 0; };
  for (const Node& node : graph.nodes) {
    if (graph.is_trained(node) || std::any_of(node.inputs.begin(), node.inputs.end(), is_in_head))
      head.insert(node.outputs.begin(), node.outputs.end());
  }
  for (const State& state : graph.states) {
    if (!is_in_head(state.after)) continue;
    refuse("the state {} depends on a trained layer; train only later layers, or add --stateless",
           literal(graph.tensors[state.before].name));
  }
  return head;
}

const Node& last_layer(const Graph& graph) {
  TensorId id = graph.outputs.at(0);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::count(node->outputs.begin(), node->outputs.end(), id) == 0) continue;
    if (!is_one_of<op::Reshape>(node->operation) && !converts(node->operation)) return *node;
    id = node->inputs[0];
  }
  refuse("no layer computes the output, so there is nothing to train; drop --train");
}

Graph body_of(Graph graph) {
  graph.outputs = keep_part(graph, false);
  graph.trained.clear();
  return graph;
}

Graph in_float(const Graph& graph) {
  Graph real = dequantised(graph);
  // A regression whose targets were all positive has the range of a ReLU, which would stall it.
  const Node& last = last_layer(real);
  for (Node& node : real.nodes) {
    if (&node == &last) continue;
    if (is_weighted(node.operation) || is_one_of<op::Binary>(node.operation))
      restore_activation(*activation_of(node.operation), graph.tensors[node.output()]);
  }
  return real;
}

Graph head_of(const Graph& graph) {
  Graph head = in_float(graph);
  head.inputs = keep_part(head, true);
  head.states.clear();
  return head;
}

}  // namespace kilonet::compiler

#include "quantise/masks.hpp"

#include <algorithm>

#include "quantise/observe.hpp"

namespace kilonet::compiler {
namespace {

/// A constant at or below it is a mask.
constexpr float kFarBelow = -1e4F;
/// exp(-kMargin) is under a step of a softmax's result.
constexpr float kMargin = 12;

bool is_binary(const Node& node, op::Binary::Kind kind) {
  const auto* const binary = std::get_if<op::Binary>(&node.operation);
  return binary != nullptr && binary->kind == kind && binary->activation.is_none();
}

bool is_mask(const Tensor& tensor) {
  if (!tensor.data || !tensor.is_float()) return false;
  const Floats values = tensor.floats();
  return std::any_of(values.begin(), values.end(), [](float value) { return value <= kFarBelow; });
}

/// In the graph's order, the nodes whose results are added up to the input of a softmax, and go
/// nowhere else.
std::vector<std::size_t> nodes_of_scores(const Graph& graph) {
  std::vector<int> other_readers = graph.count_readers();
  std::vector<std::size_t> found;
  for (std::size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    const auto* const softmax = std::get_if<op::Softmax>(&node.operation);
    if (softmax != nullptr && softmax->beta == 1) --other_readers[node.inputs[0]];
    if (softmax != nullptr || other_readers[node.output()] != 0) continue;
    if (moves_values(node.operation) || is_binary(node, op::Binary::Kind::kAdd)) {
      for (const TensorId id : node.inputs) --other_readers[id];
    } else if (is_binary(node, op::Binary::Kind::kMask)) {
      --other_readers[node.inputs[0]];
    } else if (!is_binary(node, op::Binary::Kind::kMul)) {
      continue;
    }
    found.push_back(i);
  }
  return {found.rbegin(), found.rend()};
}

Graph with_masks_at(Graph graph, const std::vector<std::size_t>& nodes, float level) {
  for (const std::size_t index : nodes) {
    for (TensorId& id : graph.nodes[index].inputs) {
      if (!is_mask(graph.tensors[id])) continue;
      Tensor mask = graph.tensors[id];
      Floats values = mask.floats();
      for (float& value : values) value = value <= kFarBelow ? level : value;
      mask.set_floats(values);
      id = graph.add(std::move(mask));
    }
  }
  return graph;
}

float peak_of(const Tensor& constant) {
  float peak = 0;
  for (const float value : constant.floats()) {
    if (value > kFarBelow) peak = std::max(peak, std::abs(value));
  }
  return peak;
}

/// A bound on the magnitude of the scores that are not masked. Nothing, if a factor of a mask is
/// other than 0 or 1.
std::optional<float> peak_of_scores(const Graph& graph, const std::vector<std::size_t>& nodes,
                                    const Observations& seen) {
  std::map<TensorId, float> masked;
  float highest = 0;
  for (const std::size_t index : nodes) {
    const Node& node = graph.nodes[index];
    const auto holds_mask = [&](TensorId id) {
      return masked.count(id) != 0 || is_mask(graph.tensors[id]);
    };
    if (std::none_of(node.inputs.begin(), node.inputs.end(), holds_mask)) continue;
    float peak = 0;
    for (const TensorId id : node.inputs) {
      if (graph.tensors[id].data || masked.count(id) != 0) {
        peak += graph.tensors[id].data ? peak_of(graph.tensors[id]) : masked[id];
        continue;
      }
      const Histogram& values = seen.tensors.at(id).histogram;
      if (!is_binary(node, op::Binary::Kind::kMul) && !is_binary(node, op::Binary::Kind::kMask)) {
        peak += std::max(-values.low(), values.high());
      } else if (values.low() < 0 || (values.high() != 0 && values.high() != 1)) {
        return {};
      }
    }
    highest = std::max(highest, masked[node.output()] = peak);
  }
  return highest;
}

}  // namespace

Graph with_shallow_masks(Graph graph, const Samples& samples) {
  const std::vector<std::size_t> nodes = nodes_of_scores(graph);
  const auto reads_mask = [&](std::size_t index) {
    const std::vector<TensorId>& inputs = graph.nodes[index].inputs;
    return std::any_of(inputs.begin(), inputs.end(),
                       [&](TensorId id) { return is_mask(graph.tensors[id]); });
  };
  if (std::none_of(nodes.begin(), nodes.end(), reads_mask)) return graph;
  const Graph finite = with_masks_at(graph, nodes, kFarBelow);
  const std::optional<float> peak = peak_of_scores(finite, nodes, observe(finite, samples, false));
  if (!peak) return graph;
  return with_masks_at(std::move(graph), nodes, -2 * *peak - kMargin);
}

}  // namespace kilonet::compiler

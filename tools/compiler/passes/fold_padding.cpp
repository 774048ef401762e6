#include <algorithm>
#include <map>

#include "passes/passes.hpp"

namespace kilonet::compiler {
namespace {

bool adds_zeros_to_rows_and_columns(const op::Pad& pad, const Operands& operands) {
  const Tensor& before = operands.input();
  const Tensor& after = operands.output();
  return pad.value == static_cast<float>(after.zero_point()) && before.rank() >= 3 &&
         before.shape[0] == after.shape[0] && before.shape.back() == after.shape.back() &&
         before.has_format_of(after);
}

void widen(WindowAxis& window, const op::Pad& pad, int axis) {
  window.slide.padding += pad.before[axis];
  window.padding_after += pad.after[axis];
}

/// Takes from the padding the outputs that a span leaves out. False if it is too short.
bool narrow(WindowAxis& window, Span kept, int outputs) {
  window.slide.padding -= kept.start;
  window.padding_after -= outputs - kept.start - kept.count;
  return kept.count == outputs ||
         (window.slide.stride == 1 && window.slide.padding >= 0 && window.padding_after >= 0);
}

void fold_crop(Node& crop, Node& layer, Graph& graph) {
  const std::vector<Span> spans = std::get<op::Slice>(crop.operation).spans;
  Tensor& result = graph.tensors[layer.output()];
  const Shape kept = graph.tensors[crop.output()].shape;
  const auto is_forward = [](Span span) { return span.step == 1; };
  SlidingWindow window = *window_of(layer.operation);
  if (!std::all_of(spans.begin(), spans.end(), is_forward) || kept[0] != result.shape[0] ||
      kept.back() != result.shape.back() || !narrow(window.rows, spans[1], result.shape[1]) ||
      (kept.size() == 4 && !narrow(window.columns, spans[2], result.shape[2])))
    return;
  *window_of(layer.operation) = window;
  result.shape = kept;
  result.view = graph.tensors[crop.output()].view;
  crop.operation = op::Reshape{kept};
  layer.absorbed.push_back(crop.source);
}

}  // namespace

Graph fold_crops(Graph graph) {
  const std::vector<int> readers = graph.count_readers();
  std::map<TensorId, Node*> layers;
  for (Node& node : graph.nodes) {
    if (is_one_of<op::Conv, op::Depthwise>(node.operation) && readers[node.output()] == 1 &&
        !graph.is_trained(node))
      layers[node.output()] = &node;
    const auto layer = layers.find(node.inputs[0]);
    if (layer != layers.end() && is_one_of<op::Slice>(node.operation))
      fold_crop(node, *layer->second, graph);
  }
  return graph;
}

Graph fold_padding(Graph graph) {
  std::map<TensorId, const Node*> pads;
  for (Node& node : graph.nodes) {
    const auto* own = std::get_if<op::Pad>(&node.operation);
    if (own != nullptr && adds_zeros_to_rows_and_columns(*own, {graph, node})) {
      pads[node.output()] = &node;
    }
    while (is_one_of<op::Conv, op::Depthwise>(node.operation) && pads.count(node.inputs[0]) != 0) {
      const Node& before = *pads[node.inputs[0]];
      const auto& pad = std::get<op::Pad>(before.operation);
      SlidingWindow& window = *window_of(node.operation);
      widen(window.rows, pad, 1);
      if (pad.before.size() == 4) widen(window.columns, pad, 2);
      node.inputs[0] = before.inputs[0];
      node.absorbed.push_back(before.source);
    }
  }
  return graph;
}

}  // namespace kilonet::compiler

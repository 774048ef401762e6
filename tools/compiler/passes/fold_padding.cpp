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

}  // namespace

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

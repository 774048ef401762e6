#include <map>

#include "passes/passes.hpp"

namespace kilonet::compiler {
namespace {

SlidingWindow* convolution_window(Node& node) {
  if (auto* conv = std::get_if<op::Conv>(&node.operation)) return &conv->window;
  if (auto* depthwise = std::get_if<op::Depthwise>(&node.operation)) return &depthwise->window;
  return nullptr;
}

bool adds_zeros_to_rows_and_columns(const Operands& pad) {
  const Shape& before = pad.input().dims();
  const Shape& after = pad.output().dims();
  const bool zeros = !pad.has_input(2) ||
                     (pad.input(2).data && pad.input(2).integers()[0] == pad.output().zero_point());
  return zeros && before.size() == 4 && before[0] == after[0] && before[3] == after[3] &&
         pad.input().scaling == pad.output().scaling;
}

void widen(WindowAxis& axis, std::int64_t before, std::int64_t after) {
  axis.slide.padding += static_cast<int>(before);
  axis.padding_after += static_cast<int>(after);
}

}  // namespace

Graph fold_padding(Graph graph) {
  std::map<TensorId, const Node*> pads;
  for (Node& node : graph.nodes) {
    if (std::holds_alternative<op::Pad>(node.operation) &&
        adds_zeros_to_rows_and_columns({graph, node})) {
      pads[node.output] = &node;
    }
    SlidingWindow* const window = convolution_window(node);
    while (window != nullptr && pads.count(node.inputs[0]) != 0) {
      const Node& pad = *pads[node.inputs[0]];
      const std::vector<std::int64_t> paddings = graph.tensors[pad.inputs[1]].integers();
      widen(window->rows, paddings[2], paddings[3]);
      widen(window->columns, paddings[4], paddings[5]);
      node.inputs[0] = pad.inputs[0];
      node.absorbed.insert(node.absorbed.begin(), pad.source);
    }
  }
  return graph;
}

}  // namespace kilonet::compiler

#include "evaluate/evaluate.hpp"
#include "graph/matrix.hpp"

namespace kilonet::compiler {

Graph dequantised(const Graph& graph) {
  Graph real = graph;
  for (Tensor& tensor : real.tensors) {
    if (tensor.scaling.scales.empty()) continue;
    if (tensor.data) tensor = tensor.as_floats(tensor.floats());
    tensor.type = ElementType::kFloat32;
    tensor.scaling = {};
  }
  for (Node& node : real.nodes) {
    const Operands operands = {graph, node};
    const Tensor& output = operands.output();
    if (output.is_float()) continue;
    for (const WeightMatrix& matrix : matrices_of(operands)) {
      if (!operands.has_input(matrix.index + 1)) continue;
      const Tensor& bias = operands.input(matrix.index + 1);
      node.inputs[matrix.index + 1] = real.add(bias.as_floats(real_bias(operands, matrix)));
    }
    if (auto* unary = std::get_if<op::Unary>(&node.operation)) unary->table.clear();
    if (auto* pad = std::get_if<op::Pad>(&node.operation)) {
      pad->value = output.scale() * (pad->value - static_cast<float>(output.zero_point()));
    }
  }
  return real;
}

}  // namespace kilonet::compiler

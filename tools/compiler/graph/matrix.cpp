#include "graph/matrix.hpp"

namespace kilonet::compiler {

std::vector<int> WeightMatrix::places() const {
  return Walk{{channels, depth}, {transposed ? 1 : depth, transposed ? channels : 1}}.offsets();
}

std::vector<WeightMatrix> matrices_of(const Operands& operands) {
  const Node& node = operands.node;
  const auto matrix = [&](TensorId values, std::size_t index) -> WeightMatrix {
    const Tensor& weights = operands.input(index);
    const bool transposed = is_one_of<op::Depthwise>(node.operation);
    const int channels = transposed ? weights.shape.back() : weights.shape.front();
    return {values, index, channels, weights.size() / channels, transposed};
  };
  if (is_weighted(node.operation)) return {matrix(node.inputs[0], 1)};
  if (is_one_of<op::Recurrent>(node.operation))
    return {matrix(node.inputs[0], 1), matrix(node.output(), 3)};
  return {};
}

Floats real_weights(const Operands& operands, const WeightMatrix& matrix) {
  return permuted(operands.input(matrix.index).floats(), matrix.places());
}

Floats real_bias(const Operands& operands, const WeightMatrix& matrix) {
  if (!operands.has_input(matrix.index + 1)) return Floats(matrix.channels);
  Floats bias = operands.input(matrix.index + 1).floats();
  const Tensor& weights = operands.input(matrix.index);
  for (std::size_t channel = 0; !weights.is_float() && channel < bias.size(); ++channel) {
    bias[channel] *= operands.graph.tensors[matrix.values].scale() * weights.scale_of(channel);
  }
  return bias;
}

Integers raw_weights(const Operands& operands, const WeightMatrix& matrix) {
  return permuted(operands.input(matrix.index).integers(), matrix.places());
}

Integers raw_bias(const Operands& operands, const WeightMatrix& matrix) {
  return operands.has_input(matrix.index + 1) ? operands.input(matrix.index + 1).integers()
                                              : Integers(matrix.channels);
}

}  // namespace kilonet::compiler

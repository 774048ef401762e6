#include "quantise/gains.hpp"

namespace kilonet::compiler {
namespace {

// Other nodes may share the old tensors, so the node gets new ones.

void set_weights(Graph& graph, Node& node, const WeightMatrix& matrix, const Floats& weights) {
  Tensor tensor = graph.tensors[node.inputs[1]];
  tensor.set_floats(permuted(weights, inverse(matrix.places())));
  node.inputs[1] = graph.add(std::move(tensor));
}

void set_bias(Graph& graph, Node& node, const Floats& bias) {
  Tensor tensor = graph.tensors[node.inputs[node.inputs.size() > 2 ? 2 : 1]];
  tensor.shape = {static_cast<int>(bias.size())};
  tensor.set_floats(bias);
  node.inputs.resize(std::max<std::size_t>(node.inputs.size(), 3));
  node.inputs[2] = graph.add(std::move(tensor));
}

float of_channel(const Floats& entries, int channel) {
  return entries.empty() ? 0 : entries[channel % entries.size()];
}

}  // namespace

int input_channel_of(const Operands& operands, const WeightMatrix& matrix, int element) {
  const int channels = operands.input().shape.back();
  return matrix.transposed ? element / matrix.depth / (matrix.channels / channels)
                           : element % matrix.depth % channels;
}

void scale_outputs(Graph& graph, Node& node, const Gains& by) {
  const WeightMatrix matrix = matrices_of({graph, node}).front();
  Floats weights = real_weights({graph, node}, matrix);
  Floats bias = real_bias({graph, node}, matrix);
  for (int i = 0; i < static_cast<int>(weights.size()); ++i)
    weights[i] *= of_channel(by.gains, i / matrix.depth);
  for (int i = 0; i < matrix.channels; ++i) {
    bias[i] = static_cast<float>(double(bias[i]) * double(of_channel(by.gains, i)) +
                                 double(of_channel(by.offsets, i)));
  }
  set_weights(graph, node, matrix, weights);
  if (node.inputs.size() > 2 || !by.offsets.empty()) set_bias(graph, node, bias);
}

void scale_inputs(Graph& graph, Node& node, const Gains& by) {
  const Operands operands = {graph, node};
  const WeightMatrix matrix = matrices_of(operands).front();
  Floats weights = real_weights(operands, matrix);
  const Floats bias = real_bias(operands, matrix);
  std::vector<double> sums(bias.begin(), bias.end());
  for (int i = 0; i < static_cast<int>(weights.size()); ++i) {
    const int channel = input_channel_of(operands, matrix, i);
    sums[i / matrix.depth] += double(weights[i]) * double(of_channel(by.offsets, channel));
    weights[i] *= of_channel(by.gains, channel);
  }
  set_weights(graph, node, matrix, weights);
  if (!by.offsets.empty()) set_bias(graph, node, {sums.begin(), sums.end()});
}

}  // namespace kilonet::compiler

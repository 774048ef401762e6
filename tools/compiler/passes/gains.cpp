#include "passes/gains.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kilonet::compiler {
namespace {

float of_channel(const Floats& entries, int channel) {
  return entries.empty() ? 0 : entries[channel % entries.size()];
}

}  // namespace

std::optional<Gains> ConstantArithmetic::gains_for(const Floats& values) const {
  using Kind = op::Binary::Kind;
  const float sign = kind == Kind::kSub ? -1 : 1;
  Gains result;
  for (const float value : values) {
    const float factor = kind == Kind::kMul ? value : 1 / value;
    const float gain = !adds() ? factor : is_constant_first ? sign : 1;
    const float offset = !adds() ? 0 : is_constant_first ? value : sign * value;
    if (!std::isfinite(gain) || !std::isfinite(offset)) return std::nullopt;
    result.gains.push_back(gain);
    result.offsets.push_back(offset);
  }
  return result;
}

std::optional<ConstantArithmetic> arithmetic_of(const Operands& operands) {
  using Kind = op::Binary::Kind;
  const auto* const binary = std::get_if<op::Binary>(&operands.node.operation);
  if (binary == nullptr || !operands.output().is_float()) return std::nullopt;
  const std::size_t x = operands.input(0).data ? 1 : 0;
  const ConstantArithmetic found = {operands.node.inputs[x], operands.node.inputs[1 - x],
                                    binary->kind, x == 1};
  const bool is_linear = found.adds() || found.kind == Kind::kMul ||
                         (found.kind == Kind::kDiv && !found.is_constant_first);
  if (!is_linear || !operands.input(1 - x).data ||
      operands.input(x).shape != operands.output().shape)
    return std::nullopt;
  return found;
}

void bypass(Node& node, const Graph& graph, TensorId x) {
  node.operation = op::Reshape{graph.tensors[x].shape};
  node.inputs = {x};
}

int input_channel_of(const Operands& operands, const WeightMatrix& matrix, int element) {
  const int channels = operands.input().shape.back();
  return matrix.transposed ? element / matrix.depth / (matrix.channels / channels)
                           : element % matrix.depth % channels;
}

template <typename Sum>
ScaledWeights with_scaled_outputs(const Operands& operands, const Gains& by) {
  const WeightMatrix matrix = matrices_of(operands).front();
  Floats weights = real_weights(operands, matrix);
  for (int i = 0; i < static_cast<int>(weights.size()); ++i)
    weights[i] *= of_channel(by.gains, i / matrix.depth);
  const bool has_bias = operands.has_input(2) || !by.offsets.empty();
  Floats bias = has_bias ? real_bias(operands, matrix) : Floats();
  for (int i = 0; i < static_cast<int>(bias.size()); ++i) {
    bias[i] = static_cast<float>(Sum(bias[i]) * Sum(of_channel(by.gains, i)) +
                                 Sum(of_channel(by.offsets, i)));
  }
  return {permuted(weights, inverse(matrix.places())), bias};
}

template <typename Sum>
ScaledWeights with_scaled_inputs(const Operands& operands, const Gains& by) {
  const WeightMatrix matrix = matrices_of(operands).front();
  Floats weights = real_weights(operands, matrix);
  const Floats bias = real_bias(operands, matrix);
  std::vector<Sum> sums(bias.begin(), bias.end());
  for (int i = 0; i < static_cast<int>(weights.size()); ++i) {
    const int channel = input_channel_of(operands, matrix, i);
    sums[i / matrix.depth] += Sum(weights[i]) * Sum(of_channel(by.offsets, channel));
    weights[i] *= of_channel(by.gains, channel);
  }
  return {permuted(weights, inverse(matrix.places())),
          by.offsets.empty() ? Floats() : Floats(sums.begin(), sums.end())};
}

template ScaledWeights with_scaled_outputs<float>(const Operands&, const Gains&);
template ScaledWeights with_scaled_outputs<double>(const Operands&, const Gains&);
template ScaledWeights with_scaled_inputs<float>(const Operands&, const Gains&);
template ScaledWeights with_scaled_inputs<double>(const Operands&, const Gains&);

void set_weights(Graph& graph, Node& node, const ScaledWeights& scaled) {
  Tensor tensor = graph.tensors[node.inputs[1]];
  tensor.set_floats(scaled.weights);
  node.inputs[1] = graph.add(std::move(tensor));
  if (!scaled.bias.empty()) set_bias(graph, node, scaled.bias);
}

void set_bias(Graph& graph, Node& node, const Floats& bias) {
  Tensor tensor = graph.tensors[node.inputs[node.inputs.size() > 2 ? 2 : 1]];
  tensor.shape = {static_cast<int>(bias.size())};
  tensor.set_floats(bias);
  node.inputs.resize(std::max<std::size_t>(node.inputs.size(), 3));
  node.inputs[2] = graph.add(std::move(tensor));
}

}  // namespace kilonet::compiler

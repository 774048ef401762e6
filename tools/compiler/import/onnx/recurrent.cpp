// ONNX's RNN, GRU and LSTM. Each direction becomes a layer of its own.
#include <algorithm>

#include "import/onnx/reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Cell = op::Recurrent::Cell;

constexpr std::size_t kBias = 3;
constexpr std::size_t kLengths = 4;
constexpr std::size_t kInitialStates = 5;
constexpr std::size_t kPeepholes = 7;

/// The activations of all directions. Each takes the next alpha and beta, if it has one.
std::vector<op::Unary> activations_of(NodeReader& node) {
  std::map<std::string, Floats> left = {{"alpha", node.numbers("activation_alpha")},
                                        {"beta", node.numbers("activation_beta")}};
  const auto next = [&](const char* name, float otherwise) {
    Floats& values = left[name];
    if (values.empty()) return otherwise;
    const float value = values.front();
    values.erase(values.begin());
    return value;
  };
  std::vector<op::Unary> functions;
  for (const std::string& name : node.texts("activations")) {
    const std::optional<op::Unary> function = onnx_function(name, next);
    if (!function)
      refuse("its activation {} is not supported; use Tanh, Sigmoid or Relu", literal(name));
    functions.push_back(*function);
  }
  return functions;
}

void set_activations(op::Recurrent& layer, const std::vector<op::Unary>& functions,
                     std::size_t direction) {
  const std::size_t count = layer.cell == Cell::kSimple ? 1 : layer.cell == Cell::kLstm ? 3 : 2;
  if (functions.empty()) return;
  if (functions.size() < (direction + 1) * count)
    refuse("it has too few activations; the file is damaged");
  const op::Unary* const own = &functions[direction * count];
  if (count > 1) layer.gate = own[0];
  layer.activation = own[count > 1 ? 1 : 0];
  layer.recall = own[count - 1];
}

void require_plain_cell(NodeReader& node, int steps) {
  if (node.has("clip") || node.flag("input_forget"))
    refuse("clip and input_forget are not supported; export the model without them");
  if (const auto peepholes = node.optional_input(kPeepholes);
      peepholes && (*peepholes)->floats() != Floats((*peepholes)->size())) {
    refuse("peepholes are not supported; use a plain LSTM");
  }
  const std::optional<Value> lengths = node.optional_input(kLengths);
  if (lengths &&
      (!(*lengths)->data || (*lengths)->integers() != Integers((*lengths)->size(), steps))) {
    refuse(
        "its sequence_lens is a mask, which is not supported; export the model for whole "
        "sequences");
  }
}

/// The inputs of one direction after the sequence. `direction_axis` is that of the initial states.
Values parameters_of(NodeReader& node, const op::Recurrent& layer, int direction,
                     int direction_axis, int batch) {
  const int units = node.input(2).dim(-1);
  const auto zeros = [&](const Shape& shape) {
    return node.builder().floats(shape, Floats(size_of(shape)));
  };
  // An LSTM's gates come as input, output, forget, cell.
  const auto in_our_order = [&](Value gates) {
    return layer.cell != Cell::kLstm
               ? gates
               : reshape(gather(reshape(gates, {4, kOpen}), 0, std::vector<int>{0, 2, 3, 1}),
                         gates->shape);
  };
  const Shape shape = {node.input(1).dim(0), 2 * layer.gates() * units};
  std::optional<Value> bias = node.optional_input(kBias);
  // Zeros that the model computes stand for no bias.
  if (!bias || (!(*bias)->origin && (*bias)->shape == shape && is_all(*bias, 0)))
    bias = trained_bias(node.input(1), shape);
  const Values biases = split_evenly(bias ? take(*bias, 0, direction) : zeros({shape[1]}), 0, 2);
  Values values = {take(node.input(1), 0, direction), biases[0], take(node.input(2), 0, direction),
                   biases[1]};
  std::transform(values.begin(), values.end(), values.begin(), in_our_order);
  for (int state = 0; state < layer.states(); ++state) {
    const std::optional<Value> given = node.optional_input(kInitialStates + state);
    values.push_back(given ? take(*given, direction_axis, direction) : zeros({batch, units}));
  }
  return values;
}

Values read_recurrent(NodeReader& node, Cell cell) {
  const bool batch_first = node.flag("layout");
  const std::string way = node.text("direction", "forward");
  if (way != "forward" && way != "reverse" && way != "bidirectional")
    refuse("its direction {} is unknown; the file is damaged", literal(way));
  node.has("hidden_size");
  const auto turned = [&](Value x) {
    return transpose(x, batch_first ? Axes{0, 1, 2} : Axes{1, 0, 2});
  };
  const Value x = turned(node.input());
  require_plain_cell(node, x.dim(1));
  const std::vector<op::Unary> functions = activations_of(node);

  const int state_axis = batch_first ? 1 : 0;
  std::vector<Values> outputs(3);
  for (int direction = 0; direction < (way == "bidirectional" ? 2 : 1); ++direction) {
    op::Recurrent layer = {cell, way == "reverse" || direction == 1};
    set_activations(layer, functions, direction);
    Values inputs = parameters_of(node, layer, direction, state_axis, x.dim(0));
    inputs.insert(inputs.begin(), x);
    const Values results = node.builder().apply_all(layer, inputs);
    for (std::size_t i = 0; i < results.size(); ++i)
      outputs[i].push_back(i == 0 ? turned(results[i]) : results[i]);
  }
  Values results = {stack(outputs[0], state_axis + 1), stack(outputs[1], state_axis)};
  if (cell == Cell::kLstm) results.push_back(stack(outputs[2], state_axis));
  return results;
}

}  // namespace

std::vector<OnnxEntry> onnx_recurrent() {
  return {
      {"GRU",
       [](NodeReader& n) {
         return read_recurrent(n,
                               n.flag("linear_before_reset") ? Cell::kGru : Cell::kGruResetBefore);
       },
       "whole sequences, no clip"},
      {"LSTM", [](NodeReader& n) { return read_recurrent(n, Cell::kLstm); },
       "whole sequences, no clip or peepholes"},
      {"RNN", [](NodeReader& n) { return read_recurrent(n, Cell::kSimple); },
       "whole sequences, no clip"},
  };
}

}  // namespace kilonet::compiler

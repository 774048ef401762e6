// Keras's recurrent layers. Their gates come in our order.
#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Cell = op::Recurrent::Cell;

/// The input's weights and bias, then the hidden state's. Only a GRU with reset_after has both
/// biases.
Values weights_of(Call& call, const op::Recurrent& layer) {
  const Value input = transpose(call.weight(), {1, 0});
  const Value hidden = transpose(call.weight(), {1, 0});
  const Value zeros = call.builder().floats({input.dim(0)}, Floats(input.dim(0)));
  const std::optional<Value> bias = call.weight_if("use_bias");
  if (bias && layer.cell == Cell::kGru)
    return {input, take(*bias, 0, 0), hidden, take(*bias, 0, 1)};
  return {input, bias.value_or(zeros), hidden, zeros};
}

Values initial_states(Call& call, const op::Recurrent& layer, int batch) {
  const Values& inputs = call.arguments().inputs;
  const Shape shape = {batch, call.integer("units", 0)};
  Values states(inputs.begin() + 1, inputs.end());
  if (states.empty())
    states.assign(layer.states(), call.builder().floats(shape, Floats(size_of(shape))));
  if (static_cast<int>(states.size()) != layer.states())
    refuse("it takes {} initial states, not {}; the file is damaged", layer.states(),
           states.size());
  if (!call.flag("stateful", false)) return states;
  if (inputs.size() > 1)
    refuse("a stateful layer with an initial_state is not supported; drop one of them");
  for (Value& state : states) state = call.builder().add_state(state);
  return states;
}

Values read_recurrent(Call& call, Cell cell) {
  if (call.arguments().inputs.empty()) refuse("it has no inputs; the file is damaged");
  op::Recurrent layer = {cell, call.flag("go_backwards", false),
                         gate_function(call, "activation", "tanh")};
  if (cell != Cell::kSimple) layer.gate = gate_function(call, "recurrent_activation", "sigmoid");
  const bool is_half = call.arguments().is_backward_half;
  if (is_half && !call.arguments().names_direction) layer.backward = !layer.backward;
  const bool time_major = call.flag("time_major", false);
  const auto batch_first = [&](Value x) { return time_major ? transpose(x, {1, 0, 2}) : x; };

  Values inputs = {batch_first(call.arguments().inputs[0])};
  const Values states = initial_states(call, layer, inputs[0].dim(0));
  for (const Values& more : {weights_of(call, layer), states})
    inputs.insert(inputs.end(), more.begin(), more.end());
  Values results = call.builder().apply_all(layer, inputs);
  for (std::size_t i = 0; call.flag("stateful", false) && i < states.size(); ++i)
    call.builder().leave_state(states[i], results[1 + i]);

  // Keras gives the steps in the order that it computed them, and Bidirectional reverses one half.
  const Value sequence =
      layer.backward != is_half ? slice(results[0], 1, {{}, {}, -1}) : results[0];
  results[0] = call.flag("return_sequences", false) ? batch_first(sequence) : results[1];
  return call.flag("return_state", false) ? results : Values{results[0]};
}

Values merged(const std::string& mode, Value forward, Value backward) {
  if (mode.empty()) return {forward, backward};
  if (mode == "concat") return {concat({forward, backward}, -1)};
  if (mode == "sum") return {forward + backward};
  if (mode == "mul") return {forward * backward};
  if (mode == "ave") return {(forward + backward) * 0.5F};
  refuse("its merge_mode {} is not supported; use concat, sum, mul, ave or None", literal(mode));
}

/// The first half of the initial states, and of the returned ones, is the forward layer's.
Values read_bidirectional(Call& call) {
  const Values& inputs = call.arguments().inputs;
  if (inputs.size() % 2 == 0) refuse("it has {} inputs; the file is damaged", inputs.size());
  const auto middle = inputs.begin() + static_cast<std::ptrdiff_t>(inputs.size() / 2 + 1);
  Arguments second = {{inputs[0]}, {}, true, call.has("backward_layer")};
  second.inputs.insert(second.inputs.end(), middle, inputs.end());
  call.find("layer");
  const Values forward =
      call_layer(call.layer().children[0], {{inputs.begin(), middle}}, call.context());
  const Values backward = call_layer(call.layer().children[1], second, call.context());
  Values results = merged(call.text("merge_mode", ""), forward[0], backward[0]);
  for (const Values* half : {&forward, &backward})
    results.insert(results.end(), half->begin() + 1, half->end());
  return results;
}

}  // namespace

std::vector<KerasEntry> keras_recurrent() {
  constexpr const char* kScope = "without masks";
  return {
      {"Bidirectional", read_bidirectional},
      {"GRU",
       [](Call& c) {
         return read_recurrent(c,
                               c.flag("reset_after", false) ? Cell::kGru : Cell::kGruResetBefore);
       },
       kScope},
      {"LSTM", [](Call& c) { return read_recurrent(c, Cell::kLstm); }, kScope},
      {"SimpleRNN", [](Call& c) { return read_recurrent(c, Cell::kSimple); }, kScope},
  };
}

}  // namespace kilonet::compiler

// Keras's recurrent layers. Their gates come in our order.
#include "builder/loops.hpp"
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
  const std::optional<Value> bias =
      call.bias_for(input, layer.cell == Cell::kGru ? Shape{2, input.dim(0)} : Shape{input.dim(0)});
  if (bias && layer.cell == Cell::kGru)
    return {input, take(*bias, 0, 0), hidden, take(*bias, 0, 1)};
  return {input, bias.value_or(zeros), hidden, zeros};
}

/// The states of a layer's cells, one cell after another.
class States {
 public:
  explicit States(Call& call) : call_(call), is_kept_(call.flag("stateful", false)) {
    given_ = call.real_inputs();
    given_.erase(given_.begin());
    if (is_kept_ && !given_.empty())
      refuse("a stateful layer with an initial_state is not supported; drop one of them");
    if (is_kept_ && !call.context().stateful.insert(&call.layer()).second)
      refuse(
          "it is stateful and called twice, which is not supported; give each call its own layer");
  }

  /// What the next cell starts from.
  Values next(int count, const Shape& shape) {
    for (int i = 0; i < count; ++i) {
      const bool is_given = first_.size() < given_.size();
      const Value initial =
          is_given ? given_[first_.size()] : call_.builder().floats(shape, Floats(size_of(shape)));
      first_.push_back(is_kept_ ? call_.builder().add_state(initial) : initial);
    }
    return {first_.end() - count, first_.end()};
  }

  /// `last` is what all the cells end with.
  void finish(const Values& last) const {
    if (!given_.empty() && given_.size() != first_.size())
      refuse("it takes {} initial states, not {}; the file is damaged", first_.size(),
             given_.size());
    for (std::size_t i = 0; is_kept_ && i < first_.size(); ++i)
      call_.builder().leave_state(first_[i], last[i]);
  }

 private:
  Call& call_;
  bool is_kept_;
  Values given_;
  Values first_;
};

Values run_dense_cell(Call& call, Cell cell, Value x, States& states, bool backward) {
  op::Recurrent layer = {cell, backward, gate_function(call, "activation", "tanh")};
  if (cell != Cell::kSimple) layer.gate = gate_function(call, "recurrent_activation", "sigmoid");
  const Values initial = states.next(layer.states(), {x.dim(0), call.integer("units", 0)});
  Values inputs = {x};
  for (const Values& more : {weights_of(call, layer), initial})
    inputs.insert(inputs.end(), more.begin(), more.end());
  return call.builder().apply_all(layer, inputs);
}

/// An LSTM whose products are convolutions over `rank` axes.
Values run_convolving_cell(Call& call, int rank, Value x, States& states, bool backward) {
  call.require("data_format", "channels_last");
  const auto next_kernel = [&] {
    return transpose(rank == 1 ? unsqueeze(call.weight(), {1}) : call.weight(), {3, 0, 1, 2});
  };
  const Value kernel = next_kernel();
  const Value recurrent_kernel = next_kernel();
  const Value pictures = with_steps_in_batch(x);
  SlidingWindow window = kernel_window(call, pictures, rank);
  const Value sums = with_steps_apart(
      apply_weighted(op::Conv{window, {}}, pictures, call.with_bias(kernel)), x.dim(0));
  for (int i = 0; i < rank; ++i) {
    WindowAxis& axis = i == 0 ? window.rows : window.columns;
    axis = {{axis.slide.size, 1, 1}};
    axis.pad_same(sums.dim(2 + i));
  }
  const op::Unary squash = gate_function(call, "activation", "tanh");
  const op::Unary gate = gate_function(call, "recurrent_activation", "sigmoid");
  Shape shape = sums->shape;
  shape.erase(shape.begin() + 1);
  shape.back() = call.integer("filters", 0);
  Values last = states.next(2, shape);
  Values steps;
  add_rounds(call.builder(), [&](int round) {
    if (round == x.dim(1)) return false;
    const Value recalled = apply_weighted(op::Conv{window, {}}, last[0], {recurrent_kernel, {}});
    const Values gates =
        split_evenly(take(sums, 1, backward ? -1 - round : round) + recalled, -1, 4);
    last[1] = map(gate, gates[1]) * last[1] + map(gate, gates[0]) * map(squash, gates[2]);
    last[0] = map(gate, gates[3]) * map(squash, last[1]);
    steps.insert(backward ? steps.begin() : steps.end(), last[0]);
    return true;
  });
  return {stack(steps, 1), last[0], last[1]};
}

/// `call` has the options and weights of a cell. Returns each step's output, in the order of the
/// input, and then the last states.
Values run_cell(Call& call, Value x, States& states, bool backward) {
  const std::string& kind = call.layer().kind();
  if (kind == "ConvLSTM1D") return run_convolving_cell(call, 1, x, states, backward);
  if (kind == "ConvLSTM2D") return run_convolving_cell(call, 2, x, states, backward);
  if (kind == "LSTM" || kind == "LSTMCell")
    return run_dense_cell(call, Cell::kLstm, x, states, backward);
  if (kind == "SimpleRNN" || kind == "SimpleRNNCell")
    return run_dense_cell(call, Cell::kSimple, x, states, backward);
  if (kind != "GRU" && kind != "GRUCell")
    refuse("its cell {} is not supported; use an LSTMCell, a GRUCell or a SimpleRNNCell",
           literal(kind));
  const Cell cell = call.flag("reset_after", false) ? Cell::kGru : Cell::kGruResetBefore;
  return run_dense_cell(call, cell, x, states, backward);
}

std::vector<const KerasLayer*> cells_of(Call& call) {
  call.find("cell");
  const KerasLayer& held = call.layer().children[0];
  if (held.children.empty()) return {&held};
  std::vector<const KerasLayer*> cells;
  for (const KerasLayer& cell : held.children) cells.push_back(&cell);
  return cells;
}

Values read_recurrent(Call& call) {
  const bool is_half = call.arguments().is_backward_half;
  const bool mirrors = is_half && !call.arguments().names_direction;
  const bool backward = call.flag("go_backwards", false) != mirrors;
  const bool time_major = call.flag("time_major", false);
  const auto batch_first = [&](Value x) { return time_major ? move_axis(x, 0, 1) : x; };

  States states(call);
  Values results = {batch_first(call.real(call.inputs()[0]))};
  Values last_states;
  const auto add = [&](Call& cell) {
    results = run_cell(cell, results[0], states, backward);
    last_states.insert(last_states.end(), results.begin() + 1, results.end());
  };
  if (call.layer().children.empty()) {
    add(call);
  } else {
    const KerasArguments none;
    for (const KerasLayer* layer : cells_of(call)) {
      Call cell(*layer, none, call.context());
      add(cell);
      cell.finish();
    }
  }
  states.finish(last_states);

  // Keras gives the steps in the order that it computed them, and Bidirectional reverses one half.
  const Value sequence = backward != is_half ? slice(results[0], 1, {{}, {}, -1}) : results[0];
  results = {call.flag("return_sequences", false) ? batch_first(sequence) : results[1]};
  if (call.flag("return_state", false))
    results.insert(results.end(), last_states.begin(), last_states.end());
  return results;
}

Values read_lone_cell(Call& /*call*/) {
  refuse("a cell is supported only within an RNN; wrap it in one");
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
  const Values inputs = call.inputs();
  if (inputs.size() % 2 == 0) refuse("it has {} inputs; the file is damaged", inputs.size());
  const auto middle = inputs.begin() + static_cast<std::ptrdiff_t>(inputs.size() / 2 + 1);
  KerasArguments second = {{inputs[0]}, nullptr, true, call.has("backward_layer")};
  second.tensors.insert(second.tensors.end(), middle, inputs.end());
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

KerasEntries keras_recurrent() {
  return {
      {"Bidirectional", read_bidirectional},
      {"ConvLSTM1D ConvLSTM2D", read_recurrent, "without masks, channels last"},
      {"GRU LSTM RNN SimpleRNN", read_recurrent, "without masks"},
      {"GRUCell LSTMCell SimpleRNNCell StackedRNNCells", read_lone_cell, "within an RNN"},
  };
}

}  // namespace kilonet::compiler

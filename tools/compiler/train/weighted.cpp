// The passes of the layers with weights. A frozen one among them keeps its weights in flash.
#include <fmt/format.h>

#include <algorithm>

#include "graph/traits.hpp"
#include "kernels/cpp_text.hpp"
#include "support/refusal.hpp"
#include "train/tape.hpp"

namespace kilonet::compiler {
namespace {

/// Weights or a bias.
struct Operand {
  Slot values;
  /// If it learns.
  std::optional<Slot> gradient;
  /// Of one that learns, if the file has it.
  const Origin* origin = nullptr;
};

Operand operand_of(Tape& tape, const Node& node, std::size_t input) {
  const Parameter* const parameter = tape.parameters().of(node, input);
  if (parameter == nullptr)
    return {tape.constant(in_training_order({tape.graph(), node}, input)), {}};
  const Slot values = Slot{{Area::kState, 0}} + parameter->offset;
  return {values, values + tape.parameters().value_count(), parameter->tensor.origin.get()};
}

/// A transposed convolution has a copy of its bias for each phase: [groups, copies, channels].
std::optional<Shape> copies_in(const Origin* bias) {
  if (bias == nullptr) return std::nullopt;
  const std::vector<int>& elements = bias->elements;
  const auto count = static_cast<int>(elements.size());
  const auto copies = static_cast<int>(std::count(elements.begin(), elements.end(), elements[0]));
  const auto channels = static_cast<int>(
      std::find(elements.begin() + 1, elements.end(), elements[0]) - elements.begin());
  const Shape shape = {count / channels / copies, copies, channels};
  const bool fits = copies > 1 && shape[0] > 0 &&
                    elements == Walk{shape, {channels, 0, 1}, elements[0]}.offsets();
  return fits ? std::optional(shape) : std::nullopt;
}

/// y = the weighted sums of the node's first input, and a bias.
class Sums {
 public:
  Sums(Tape& tape, const Node& node)
      : tape_(tape), x_(node.inputs[0]), weights_(operand_of(tape, node, 1)) {
    const Operands operands = {tape.graph(), node};
    const Tensor& in = operands.input();
    if (operands.has_input(2)) bias_ = operand_of(tape, node, 2);
    const SlidingWindow* const window = window_of(node.operation);
    const bool is_depthwise = is_one_of<op::Depthwise>(node.operation);
    const int channels = is_depthwise ? operands.input(1).shape.back() : operands.input(1).shape[0];
    // With one input channel, a depthwise layer is a plain convolution.
    const bool is_by_channel = is_depthwise && in.shape.back() > 1;
    int rows = in.size() / in.shape.back();
    kernel_ = fmt::format("Dense<{}, {}, {}>", rows, in.shape.back(), channels);
    if (window != nullptr &&
        (is_by_channel || !window->rows.is_pointwise() || !window->columns.is_pointwise())) {
      const Tensor& out = operands.output();
      kernel_ = fmt::format("{}<{}, {}, {}>", is_by_channel ? "Depthwise" : "Conv",
                            tensor_type(in, PictureShape::of(in.shape).dims()),
                            tensor_type(out, PictureShape::of(out.shape).dims()), to_cpp(*window));
      rows = out.size() / channels;
      pictures_ = in.shape[0];
    }
    if (in.data && pictures_ > 1)
      refuse("training does not support its input, a constant batch; leave it out of --train");
    in_size_ = in.size() / pictures_;
    out_size_ = rows * channels / pictures_;
    bias_kernel_ = fmt::format("Bias<{}, {}>", rows, channels);
  }

  bool learns() const { return weights_.gradient || (bias_ && bias_->gradient); }

  void forward(Slot y) const {
    bias_ ? tape_.call(bias_kernel_ + "::forward", {bias_->values, y})
          : tape_.clear(y, pictures_ * out_size_);
    for (int i = 0; i < pictures_; ++i) {
      tape_.call(kernel_ + "::forward",
                 {tape_.values(x_) + i * in_size_, weights_.values, y + i * out_size_});
    }
  }

  /// The input's gradient comes last, when its values may be gone.
  void backward(Slot dy) const {
    if (bias_ && bias_->gradient) to_bias(dy, *bias_->gradient);
    for (int i = 0; weights_.gradient && i < pictures_; ++i) {
      tape_.call(kernel_ + "::to_weights",
                 {tape_.values(x_) + i * in_size_, dy + i * out_size_, *weights_.gradient});
    }
    for (int i = 0; tape_.needs_gradient(x_) && i < pictures_; ++i) {
      tape_.call(kernel_ + "::to_input",
                 {dy + i * out_size_, weights_.values, tape_.gradient(x_) + i * in_size_});
    }
  }

 private:
  /// Each copy of a value gets the gradient of all, so they stay equal.
  void to_bias(Slot dy, Slot gradient) const {
    const std::optional<Shape> shape = copies_in(bias_.value().origin);
    if (!shape) return tape_.call(bias_kernel_ + "::to_bias", {dy, gradient});
    const Slot own = tape_.allocate(size_of(*shape));
    tape_.clear(own, size_of(*shape));
    tape_.call(bias_kernel_ + "::to_bias", {dy, own});
    const int copies = (*shape)[1];
    const int channels = (*shape)[2];
    tape_.flow("Same", {(*shape)[0], copies, copies, channels},
               {gradient, {copies * channels, channels, 0, 1}},
               {{own, {copies * channels, 0, channels, 1}}});
  }

  Tape& tape_;
  TensorId x_;
  Operand weights_;
  std::optional<Operand> bias_;
  std::string kernel_;
  std::string bias_kernel_;
  int pictures_ = 1;
  int in_size_;
  int out_size_;
};

void require_plain_gru(const op::Recurrent& layer, const Tensor& input) {
  if (traits_of(layer).gradient == Traits::kNoGradient)
    refuse("of the recurrent layers only a GRU has a backward pass; train only later layers");
  if (input.shape[0] != 1) refuse("training takes a GRU with a batch of 1; export it so");
  for (const op::Unary& unary : {layer.activation, layer.gate}) {
    if (has_slope_at_output(unary)) continue;
    refuse("training does not support {} in a GRU; use tanh, a sigmoid or ReLU",
           to_cpp(unary.function));
  }
}

}  // namespace

Backward record_weighted(Tape& tape, const Node& node) {
  const Sums sums(tape, node);
  const Slot y = tape.values(node.output());
  sums.forward(y);
  if (const Activation bounds = *activation_of(node.operation); !bounds.is_none()) {
    tape.call(fmt::format("Bounded<{}>::forward", tape.graph().tensors[node.output()].size()),
              {tape.constant(bounds), y});
  }
  if (sums.learns()) tape.mark_for_gradient(node.output());
  return [&tape, &node, sums] {
    pass_bounds(tape, node);
    sums.backward(tape.gradient(node.output()));
  };
}

Backward record_gru(Tape& tape, const Node& node) {
  const auto& layer = std::get<op::Recurrent>(node.operation);
  const Operands operands = {tape.graph(), node};
  require_plain_gru(layer, operands.input());
  const int steps = operands.input().shape[1];
  const int units = operands.input(3).shape[1];
  const std::string kernel =
      fmt::format("Gru<{}, {}, Recurrence<Direction::k{}, {}, {}>, {}>::", steps, units,
                  layer.backward ? "Backward" : "Forward", to_cpp(layer.activation.function),
                  to_cpp(layer.gate.function), layer.cell == op::Recurrent::Cell::kGru);

  const TensorId states = tape.graph().add({"", ElementType::kFloat32, {steps + 1, units}, {}, {}});
  const int first = layer.backward ? steps * units : 0;
  for (const TensorId id : node.outputs) tape.alias(id, states, steps * units - first);
  if (layer.sequence) tape.alias(node.output(), states, layer.backward ? 0 : units);
  tape.clear(tape.values(states) + first, units);
  const bool is_started = operands.has_input(op::Recurrent::kFirstState);
  if (is_started)
    tape.flow("Same", {units}, {tape.values(states) + first, {1}},
              {{tape.values(node.inputs.back()), {1}}});

  const Sums sums(tape, node);
  const Operand weights = operand_of(tape, node, 3);
  const Operand bias = operand_of(tape, node, 4);
  const Slot gates = tape.allocate(size_of({7, steps, units}));
  const Slot numbers =
      tape.constant(Floats{layer.activation.a, layer.activation.b, layer.gate.a, layer.gate.b});
  sums.forward(gates);
  tape.call(kernel + "forward", {numbers, weights.values, bias.values, gates, tape.values(states)});
  if (sums.learns() || bias.gradient) tape.mark_for_gradient(states);

  return [=, &tape, &node] {
    tape.call(kernel + "backward",
              {numbers, weights.values, tape.values(states), gates, tape.gradient(states)});
    if (weights.gradient)
      tape.call(kernel + "to_weights", {tape.values(states), gates, *weights.gradient});
    if (bias.gradient) tape.call(kernel + "to_bias", {gates, *bias.gradient});
    if (is_started && tape.needs_gradient(node.inputs.back()))
      tape.hand_over(tape.gradient(states) + first, node.inputs.back());
    sums.backward(gates);
  };
}

}  // namespace kilonet::compiler

// Keras's merging layers, and the operators on its tensors.
#include <algorithm>

#include "import/keras/call.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

/// A layer widens a tensor of lower rank after its batch; an operator does so before it.
template <Kind Which>
Values read_merge(Call& call) {
  Values inputs = call.arguments().inputs;
  if (inputs.empty()) refuse("it has no inputs; the file is damaged");
  call.find("function");
  int rank = 0;
  for (const Value input : inputs) rank = std::max(rank, input->rank());
  for (Value& input : inputs) {
    while (!call.layer().is_operator && input->rank() < rank) input = unsqueeze(input, {1});
  }
  Value result = inputs[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) result = combine({Which}, result, inputs[i]);
  return {result};
}

Values read_average(Call& call) {
  const Value sum = read_merge<Kind::kAdd>(call)[0];
  return {sum * (1 / static_cast<float>(call.arguments().inputs.size()))};
}

Values read_concatenate(Call& call) {
  if (!call.has("axis")) refuse("it has no axis; give it one");
  return {concat(call.arguments().inputs, call.integer("axis", 0))};
}

Values read_negative(Call& call) {
  call.find("function");
  return {-call.x()};
}

Values read_subscript(Call& call) {
  call.find("function");
  return {subscript(call.x(), call.arguments().indices)};
}

}  // namespace

std::vector<KerasEntry> keras_merges() {
  return {
      {"Add", read_merge<Kind::kAdd>},
      {"Average", read_average},
      {"Concatenate", read_concatenate},
      {"Negative", read_negative},
      {"tf.math.negative", read_negative},
      {"Divide", read_merge<Kind::kDiv>},
      {"GetItem", read_subscript, "x[...] with constant indices"},
      {"Maximum", read_merge<Kind::kMaximum>},
      {"Minimum", read_merge<Kind::kMinimum>},
      {"Multiply", read_merge<Kind::kMul>},
      {"Subtract", read_merge<Kind::kSub>},
      {"TrueDivide", read_merge<Kind::kDiv>},
      {"tf.__operators__.add", read_merge<Kind::kAdd>},
      {"tf.__operators__.getitem", read_subscript, "x[...] with constant indices"},
      {"tf.math.add", read_merge<Kind::kAdd>},
      {"tf.math.multiply", read_merge<Kind::kMul>},
      {"tf.math.subtract", read_merge<Kind::kSub>},
      {"tf.math.truediv", read_merge<Kind::kDiv>},
  };
}

}  // namespace kilonet::compiler

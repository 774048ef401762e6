// Keras's merging layers.
#include <algorithm>

#include "import/keras/call.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

/// A tensor of lower rank widens after its batch.
Value merged(Kind kind, Values inputs) {
  int rank = 0;
  for (const Value input : inputs) rank = std::max(rank, input->rank());
  for (Value& input : inputs) {
    while (input->rank() < rank) input = unsqueeze(input, {std::min(input->rank(), 1)});
  }
  Value result = inputs[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) result = combine({kind}, result, inputs[i]);
  return result;
}

template <Kind Which>
Values read_merge(Call& call) {
  const Values inputs = call.inputs();
  if (Which != Kind::kMaximum && Which != Kind::kMinimum) call.require_room(inputs);
  return {merged(Which, call.alike(inputs))};
}

Values read_average(Call& call) {
  const Values inputs = call.real_inputs();
  return {merged(Kind::kAdd, inputs) * (1 / static_cast<float>(inputs.size()))};
}

/// The result has the batch, the other axes of the first input, and those of the second.
Values read_dot(Call& call) {
  Values inputs = call.real_inputs();
  if (inputs.size() != 2) refuse("it has {} inputs, not 2; the file is damaged", inputs.size());
  const Axes axes = call.sizes("axes", 2, -1);
  Shape shape = {inputs[0].dim(0)};
  for (std::size_t i = 0; i < 2; ++i) {
    if (resolve_axis(axes[i], inputs[i]->rank()) == 0)
      refuse("it sums over the batch; the file is damaged");
    Value x = move_axis(inputs[i], axes[i], -1);
    if (call.flag("normalize", false))
      x = with_unit_length(x, {-1}, call.is_keras_3() ? 1e-14F : 1e-12F);
    shape.insert(shape.end(), x->shape.begin() + 1, x->shape.end() - 1);
    inputs[i] = reshape(x, {x.dim(0), kOpen, x.dim(-1)});
  }
  if (shape.size() == 1) shape.push_back(1);
  return {reshape(matmul(inputs[0], move_axis(inputs[1], -1, -2)), shape)};
}

}  // namespace

KerasEntries keras_merges() {
  return {
      {"Add tf.math.add_n", read_merge<Kind::kAdd>},
      {"Average", read_average},
      {"Dot", read_dot},
      {"Maximum", read_merge<Kind::kMaximum>},
      {"Minimum", read_merge<Kind::kMinimum>},
      {"Multiply", read_merge<Kind::kMul>},
      {"Subtract", read_merge<Kind::kSub>},
  };
}

}  // namespace kilonet::compiler

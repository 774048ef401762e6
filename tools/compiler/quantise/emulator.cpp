#include "quantise/emulator.hpp"

#include "evaluate/floats.hpp"
#include "integers/rescaling.hpp"
#include "kilonet/numeric/fixed_functions.hpp"

namespace kilonet::compiler {
namespace {

float real_of(std::int32_t raw, const Tensor& tensor) {
  return tensor.scale() * static_cast<float>(raw - tensor.zero_point());
}

float cell_function(const op::Unary& unary, float x) {
  const auto by = [&](auto function) {
    return std::ldexp(
        static_cast<float>(detail::fixed_value<decltype(function)>(to_cell_value(x), {})),
        -detail::kCellBits);
  };
  return unary.function == Function::kLogistic ? by(function::Logistic())
         : unary.function == Function::kTanh   ? by(function::Tanh())
                                               : value_of(unary, x);
}

std::function<float(float)> as_state_of_scale(float scale) {
  const int bits = scale == 0 ? detail::kCellBits : -std::ilogb(scale);
  return [=](float x) {
    return scale * static_cast<float>(detail::stored_state(to_cell_value(x), bits));
  };
}

}  // namespace

Emulator::Emulator(const Graph& quantised)
    : quantised_(quantised),
      evaluator_(dequantised(quantised),
                 [this](const Node& node, Graph& values) { compute(node, values); }) {
  for (const Node& node : quantised.nodes) {
    const auto* const unary = std::get_if<op::Unary>(&node.operation);
    if (unary == nullptr) continue;
    if (RawFunction table = table_of(*unary, {quantised, node}))
      tables_[node.output()] = std::move(table);
  }
}

std::vector<Floats> Emulator::run(const std::vector<Floats>& inputs) {
  return evaluator_.run(inputs, [&](TensorId id, Floats& values) {
    const Tensor& tensor = quantised_.tensors[id];
    if (tensor.scaling.scales.empty()) return;
    for (float& value : values) value = real_of(nearest_raw(value, tensor), tensor);
  });
}

void Emulator::compute(const Node& node, Graph& values) const {
  const Tensor& output = quantised_.tensors[node.output()];
  const auto* const layer = std::get_if<op::Recurrent>(&node.operation);
  if (const auto table = tables_.find(node.output()); table != tables_.end()) {
    Floats results = values.tensors[node.inputs[0]].floats();
    for (float& value : results)
      value =
          real_of(table->second(nearest_raw(value, quantised_.tensors[node.inputs[0]])), output);
    values.tensors[node.output()].set_floats(results);
  } else if (layer != nullptr && output.is_q()) {
    const std::vector<Floats> results = compute_sequence(
        *layer, {values, node},
        {cell_function, as_state_of_scale(output.scale()), as_state_of_scale(layer->memory_scale)});
    for (std::size_t i = 0; i < node.outputs.size(); ++i)
      values.tensors[node.outputs[i]].set_floats(results[i]);
  } else {
    evaluate(node, values);
  }
}

}  // namespace kilonet::compiler

#include "schedule/lower.hpp"

#include <cmath>
#include <type_traits>

#include "quantise/rescaling.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

template <typename T, typename... Listed>
constexpr bool kIsOneOf = (std::is_same_v<T, Listed> || ...);

detail::RowSizes rows_of(const Tensor& batch) {
  return {batch.shape[1], batch.bytes() / batch.shape[0] / batch.shape[1]};
}

}  // namespace

Layer lower(const Operands& operands, Target target) {
  const auto choose = [&](const auto& operation) {
    using Op = std::decay_t<decltype(operation)>;
    if constexpr (kIsOneOf<Op, op::Dense, op::Conv, op::Depthwise, op::Recurrent>) {
      return lower(operation, operands, target);
    } else {
      return lower(operation, operands);
    }
  };
  return std::visit(choose, operands.node.operation);
}

Layer simple_layer(const std::string& name, const Operands& operands, const Shape& in,
                   const Shape& out) {
  Layer layer;
  layer.name = name;
  layer.arguments = {spell_tensor(operands.input(), in), spell_tensor(operands.output(), out)};
  layer.inputs = {operands.node.inputs[0]};
  return layer;
}

Layer window_layer(const std::string& name, const Operands& operands, const SlidingWindow& window) {
  Layer layer = simple_layer(name, operands, PictureShape::of(operands.input().shape).dims(),
                             PictureShape::of(operands.output().shape).dims());
  layer.arguments.push_back(spell(window));
  layer.leads = {
      detail::row_lead(window.rows.slide, rows_of(operands.input()), rows_of(operands.output()))};
  return layer;
}

Layer over_batch(Layer layer, const Operands& operands) {
  if (const int batch = operands.input().shape[0]; batch > 1) {
    layer.wrapper = fmt::format("Batched<{}, ", batch);
    layer.leads.clear();
  }
  return layer;
}

Literal bounds_constant(Activation activation, const Tensor& output) {
  return output.is_float() ? constant(activation)
                           : constant(bounds_of(activation, output), output.type);
}

/// The tolerance is TFLite's.
void require_same_scaling(const Operands& operands) {
  const Tensor& in = operands.input();
  const Tensor& out = operands.output();
  if (in.is_float() ||
      (std::abs(in.scale() - out.scale()) <= 1e-6F && in.zero_point() == out.zero_point()))
    return;
  refuse("its input and output differ in scale or zero point; quantise the model again");
}

}  // namespace kilonet::compiler

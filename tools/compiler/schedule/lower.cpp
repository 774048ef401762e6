#include "schedule/lower.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "integers/rescaling.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

template <typename T, typename... Listed>
constexpr bool kIsOneOf = (std::is_same_v<T, Listed> || ...);

detail::RowSizes rows_of(const Tensor& batch) {
  return {batch.shape[1], batch.bytes() / batch.shape[0] / batch.shape[1]};
}

/// Whether each row of the output depends only on that row of the inputs.
bool works_by_row(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  const Shape& shape = operands.output().shape;
  if (shape.size() < 3 || shape[0] != 1) return false;
  if (const auto* concat = std::get_if<op::Concat>(&operation)) return concat->axis > 1;
  if (const auto* gather = std::get_if<op::Gather>(&operation)) return gather->axis > 1;
  if (is_one_of<op::Pad>(operation)) return operands.input().shape[1] == shape[1];
  return is_one_of<op::Unary, op::Binary, op::Softmax, op::LayerNorm>(operation);
}

}  // namespace

Layer lower(const Operands& operands, Tuning tuning) {
  const auto choose = [&](const auto& operation) {
    using Op = std::decay_t<decltype(operation)>;
    if constexpr (kIsOneOf<Op, op::Dense, op::Conv, op::Depthwise, op::Binary, op::Recurrent>) {
      return lower(operation, operands, tuning);
    } else {
      return lower(operation, operands);
    }
  };
  Layer layer = std::visit(choose, operands.node.operation);
  const int rows = works_by_row(operands) ? operands.output().shape[1] : 1;
  if (rows > 1) layer.banding = {Banding::Way::kEachRow, rows, rows};
  if (layer.cost.per_pixel == 0)
    layer.cost =
        cost_of_values(rows, std::max(operands.input().size(), operands.output().size()) / rows, 6);
  return layer;
}

Layer lower_one_row(const Operands& operands, Tuning tuning) {
  Graph graph = graph_of(operands);
  for (Tensor& tensor : graph.tensors) tensor.shape[1] = 1;
  Layer layer = lower({graph, graph.nodes[0]}, tuning);
  for (TensorId& id : layer.inputs) id = operands.node.inputs[id];
  return layer;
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
  layer.banding = {Banding::Way::kWindow, operands.input().shape[1], operands.output().shape[1],
                   window.rows.slide};
  return layer;
}

Layer over_batch(Layer layer, const Operands& operands) {
  if (const int batch = operands.input().shape[0]; batch > 1) {
    layer.wrappers = {fmt::format("Batched<{}, ", batch)};
    layer.banding = {};
    layer.leads.clear();
  }
  return layer;
}

Layer with_table(Layer layer, const Layer& lookup) {
  const std::string& bytes = lookup.constants.fields.front().value.bytes;
  std::vector<std::int32_t> table;
  for (const char byte : bytes) table.push_back(static_cast<unsigned char>(byte));
  layer.constants = Constants()
                        .add("layer", layer.constants.nested())
                        .add("table", constant(table, ElementType::kUint8));
  layer.wrappers.emplace_back("WithTable<");
  layer.cost.per_pixel += lookup.cost.whole() / layer.cost.pixels;
  if (layer.banding.way != Banding::Way::kWindow) layer.banding = {};
  return layer;
}

Layer from_ring(Layer layer, const Operands& recall) {
  layer.wrappers.push_back(fmt::format("FromRing<{}, {}, ",
                                       spell_tensor(recall.input(), recall.input().shape),
                                       std::get<op::RingRead>(recall.node.operation).stride));
  layer.inputs = recall.node.inputs;
  layer.leads.clear();
  layer.banding = {};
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

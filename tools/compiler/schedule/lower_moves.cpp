// The layers that move values. Shapes are first reduced to the axes that matter to the layer.
#include "kilonet/tensor/memory.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"

namespace kilonet::compiler {
namespace {

/// The sizes before `axis`, at it, and after it.
Shape around(const Tensor& tensor, int axis) {
  const int inner = strides_of(tensor.shape)[axis];
  return {tensor.size() / tensor.shape[axis] / inner, tensor.shape[axis], inner};
}

}  // namespace

Layer copy_layer(const Operands& operands, const Walk& walk) {
  const Walk joined = walk.joined();
  Layer layer = simple_layer("Copy", operands, {operands.input().size()}, joined.shape);
  layer.arguments.push_back(std::to_string(joined.start));
  layer.arguments.push_back(spell(joined.strides));
  return layer;
}

Layer lower(const op::Reshape& /*reshape*/, const Operands& operands) {
  return copy_layer(operands, {{operands.input().size()}, {1}});
}

Layer lower(const op::Transpose& transpose, const Operands& operands) {
  return copy_layer(operands, walk_of(transpose, operands.input().shape));
}

Layer lower(const op::Slice& slice, const Operands& operands) {
  return copy_layer(operands, walk_of(slice, operands.input().shape));
}

Layer lower(const op::Gather& gather, const Operands& operands) {
  Layer layer = simple_layer("Gather", operands, around(operands.input(), gather.axis),
                             around(operands.output(), gather.axis));
  layer.constants.add("indices", constant(gather.indices, ElementType::kInt32));
  return layer;
}

Layer lower(const op::Take& take, const Operands& operands) {
  Layer layer = simple_layer("Take", operands, around(operands.input(), take.axis),
                             around(operands.output(), take.axis));
  layer.inputs = operands.node.inputs;
  layer.cost = cost_of_values(1, operands.output().size(), 2);
  return layer;
}

Layer lower(const op::Put& put, const Operands& operands) {
  Layer layer = simple_layer("Put", operands, around(operands.input(), put.axis),
                             around(operands.input(2), put.axis));
  layer.inputs = operands.node.inputs;
  layer.leads = {0};
  return layer;
}

Layer lower(const op::Concat& concat, const Operands& operands) {
  const auto spell_rows = [&](const Tensor& tensor) {
    const int rows = around(tensor, concat.axis)[0];
    return spell_tensor(tensor, {rows, tensor.size() / rows});
  };
  Layer layer;
  layer.name = "Concat";
  layer.inputs = operands.node.inputs;
  layer.arguments = {spell_rows(operands.output())};
  for (std::size_t i = 0; operands.has_input(i); ++i)
    layer.arguments.push_back(spell_rows(operands.input(i)));
  return layer;
}

Layer lower(const op::RingPush& /*remember*/, const Operands& operands) {
  Layer layer;
  layer.name = "Remember";
  layer.arguments = {spell_tensor(operands.input(), operands.input().shape)};
  layer.inputs = operands.node.inputs;
  layer.leads = {0};
  return layer;
}

Layer lower(const op::RingRead& recall, const Operands& operands) {
  Layer layer = simple_layer("Recall", operands, operands.input().shape, operands.output().shape);
  if (recall.stride > 1) layer.arguments.push_back(std::to_string(recall.stride));
  layer.inputs = operands.node.inputs;
  return layer;
}

Layer lower(const op::Pad& pad, const Operands& operands) {
  require_same_scaling(operands);
  const Tensor& output = operands.output();
  Axes kept;
  for (int axis = 0; axis < output.rank(); ++axis) {
    if (output.shape[axis] > 1) kept.push_back(axis);
  }
  std::vector<int> before = permuted(pad.before, kept);
  while (before.size() < 2) before.insert(before.begin(), 0);
  Layer layer = simple_layer("Pad", operands, with_rank(permuted(operands.input().shape, kept), 2),
                             with_rank(permuted(output.shape, kept), 2));
  layer.arguments.push_back(spell(before));
  layer.constants.add("value", output.is_float()
                                   ? constant(pad.value)
                                   : constant(static_cast<std::int32_t>(pad.value), output.type));
  return layer;
}

}  // namespace kilonet::compiler

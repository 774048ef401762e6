// The ONNX operators that move values.
#include <algorithm>

#include "builder/indexing.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

/// A size of 0 keeps the input's.
Values read_reshape(NodeReader& node) {
  Shape shape = to_ints(node.input(1)->integers());
  const bool keeps = !node.flag("allowzero");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (keeps && shape[axis] == 0) shape[axis] = node.input().dim(static_cast<int>(axis));
  }
  return {reshape(node.input(), shape)};
}

Values read_flatten(NodeReader& node) {
  const Value x = node.input();
  const int axis = node.axis(1) == x->rank() ? x->rank() : resolve_axis(node.axis(1), x->rank());
  return {reshape(x, {size_of(permuted(x->shape, axes_between(0, axis))), kOpen})};
}

Values read_transpose(NodeReader& node) {
  Axes reversed = axes_between(0, node.input()->rank());
  std::reverse(reversed.begin(), reversed.end());
  return {transpose(node.input(), node.has("perm") ? to_ints(node.integers("perm")) : reversed)};
}

Values read_slice(NodeReader& node) {
  const Value x = node.input();
  const Integers starts = node.integers("starts", 1);
  const Integers ends = node.integers("ends", 2);
  Axes axes = to_ints(node.integers("axes", 3));
  Integers steps = node.integers("", 4);
  if (axes.empty()) axes = axes_between(0, static_cast<int>(starts.size()));
  if (steps.empty()) steps.resize(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    refuse("its starts, ends, axes and steps differ in count; the file is damaged");
  }
  std::vector<Index> indices(x->rank());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    indices[resolve_axis(axes[i], x->rank())].stride = {
        std::max<std::int64_t>(starts[i], -x.dim(axes[i])), ends[i], steps[i]};
  }
  return {subscript(x, indices)};
}

/// Without sizes, the last part may be shorter.
Values read_split(NodeReader& node) {
  Shape sizes = to_ints(node.integers("split", 1));
  const int axis = node.axis(0);
  node.has("num_outputs");
  if (sizes.empty() && node.output_count() > 0) {
    sizes.assign(node.output_count(),
                 detail::divide_up(node.input().dim(axis), node.output_count()));
    sizes.back() = kOpen;
  }
  return split(node.input(), axis, sizes);
}

/// Whole numbers have no layer that pads, so they are joined with blocks of the value.
Value pad_by_joining(Value x, const op::Pad& pad, Value filler) {
  for (int axis = 0; axis < x->rank(); ++axis) {
    const auto block = [&](int cells) {
      Shape shape = x->shape;
      shape[axis] = cells;
      return broadcast(filler, shape);
    };
    x = concat({block(pad.before[axis]), x, block(pad.after[axis])}, axis);
  }
  return x;
}

Value pad_with_constant(NodeReader& node, Value x, op::Pad pad) {
  const Value filler = node.optional_input(2)
                           ? reshape(node.input(2), {})
                           : cast(node.builder().floats({}, {node.number("value", 0)}), x->type);
  if (!filler->data || x->is_index() || (x->data && !x->is_float()) || x->size() == 0)
    return pad_by_joining(x, pad, filler);
  pad.value = filler->floats()[0];
  return x->is_float() ? node.builder().apply(pad, {x})
                       : convert(node.builder().apply(pad, {in_floats(x)}), x.tensor());
}

/// A negative padding crops, and does so first.
Values read_pad(NodeReader& node) {
  constexpr Border kBorders[] = {Border::kEdge, Border::kReflect, Border::kWrap};
  Value x = node.input();
  const std::size_t mode = node.choice("mode", {"constant", "edge", "reflect", "wrap"});
  node.has("value");
  const std::vector<int> cells = to_ints(node.integers("pads", 1));
  const Axes axes =
      node.optional_input(3) ? to_ints(node.input(3)->integers()) : axes_between(0, x->rank());
  if (cells.size() != 2 * axes.size() || axes.size() > x->shape.size())
    refuse("it needs two paddings for each axis; the file is damaged");
  op::Pad pad = {std::vector<int>(x->rank()), std::vector<int>(x->rank()), 0};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = resolve_axis(axes[i], x->rank());
    const int before = cells[i];
    const int after = cells[axes.size() + i];
    if (std::min(before, 0) + x.dim(axis) + std::min(after, 0) < 0)
      refuse("it crops more than its input has; export the model again");
    pad.before[axis] = std::max(before, 0);
    pad.after[axis] = std::max(after, 0);
    x = slice(x, axis, {std::max(-before, 0), x.dim(axis) + after});
    if (mode != 0) x = extend(x, axis, pad.before[axis], pad.after[axis], kBorders[mode - 1]);
  }
  return {mode == 0 ? pad_with_constant(node, x, pad) : x};
}

/// A block's values lie by row and column and then by channel, or in mode CRD by channel first.
template <bool ToSpace>
Values read_blocks(NodeReader& node) {
  const Value x = node.input();
  const int block = node.count("blocksize");
  const int cells = size_of({block, block});
  const bool by_channel = node.choice("mode", {"DCR", "CRD"}) == 1;
  if (x->rank() != 4) refuse("its input is {}; give it 4 axes", to_string(x->shape));
  // From the deep tensor's six axes to batch, channel, row, row in a block, column, and in a block.
  const Axes order = by_channel ? Axes{0, 1, 4, 2, 5, 3} : Axes{0, 3, 4, 1, 5, 2};
  if (ToSpace) {
    const Shape wide = {x.dim(0), x.dim(1) / cells, x.dim(2), block, x.dim(3), block};
    return {reshape(transpose(reshape(x, permuted(wide, inverse(order))), order),
                    {wide[0], wide[1], size_of({wide[2], block}), kOpen})};
  }
  const Shape wide = {x.dim(0), x.dim(1), x.dim(2) / block, block, x.dim(3) / block, block};
  return {reshape(transpose(reshape(x, wide), inverse(order)), {wide[0], kOpen, wide[2], wide[4]})};
}

}  // namespace

std::vector<OnnxEntry> onnx_moves() {
  constexpr const char* kFree = "costs nothing";
  return {
      {"Concat", [](NodeReader& n) { return Values{concat(n.inputs(), n.axis(0))}; }},
      {"DepthToSpace", read_blocks<true>},
      {"Expand",
       [](NodeReader& n) { return Values{broadcast(n.input(), to_ints(n.input(1)->integers()))}; }},
      {"Flatten", read_flatten, kFree},
      {"Identity", [](NodeReader& n) { return Values{n.input()}; }, kFree},
      {"Pad", read_pad},
      {"Reshape", read_reshape, kFree},
      {"Slice", read_slice},
      {"SpaceToDepth", read_blocks<false>},
      {"Split", read_split},
      {"Squeeze",
       [](NodeReader& n) { return Values{squeeze(n.input(), to_ints(n.integers("axes", 1)))}; },
       kFree},
      {"Tile",
       [](NodeReader& n) { return Values{tile(n.input(), to_ints(n.input(1)->integers()))}; }},
      {"Transpose", read_transpose},
      {"Unsqueeze",
       [](NodeReader& n) { return Values{unsqueeze(n.input(), to_ints(n.integers("axes", 1)))}; },
       kFree},
  };
}

}  // namespace kilonet::compiler

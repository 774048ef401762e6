// The operations of Keras 3 and the functions of TensorFlow that move values.
#include <algorithm>
#include <utility>

#include "builder/indexing.hpp"
#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Without an axis, Keras 3 flattens the input.
Value flat_without_axis(Call& call) {
  return call.has("axis") ? call.tensor() : reshape(call.tensor(), {kOpen});
}

/// They keep their type, if they have one.
Values parts_of(Call& call) {
  const Values parts = call.inputs();
  const auto differs = [&](Value part) { return !part->has_format_of(parts[0].tensor()); };
  return std::any_of(parts.begin(), parts.end(), differs) ? call.alike(parts) : parts;
}

Value indices_of(Call& call) { return call.cast_to("int32", call.tensor("indices")); }

Values read_shape(Call& call) {
  const Shape shape = call.tensor()->shape;
  const Value sizes =
      call.builder().integers({call.tensor()->rank()}, {shape.begin(), shape.end()});
  return {call.cast_to(call.text("out_type", "int32"), sizes)};
}

Values read_reshape(Call& call) {
  return {reshape(call.tensor(), call.integers(call.either("newshape", "shape")))};
}

Values read_ravel(Call& call) { return {reshape(call.tensor(), {kOpen})}; }
Values read_squeeze(Call& call) { return {squeeze(call.tensor(), call.integers("axis"))}; }
Values read_expand(Call& call) { return {unsqueeze(call.tensor(), call.integers("axis"))}; }
Values read_broadcast(Call& call) { return {broadcast(call.tensor(), call.integers("shape"))}; }
Values read_stack(Call& call) { return {stack(parts_of(call), call.integer("axis", 0))}; }

Values read_concatenate(Call& call) {
  if (!call.has("axis")) refuse("it has no axis; give it one");
  return {concat(parts_of(call), call.integer("axis", 0))};
}

/// Without an order, it reverses the axes.
Values read_transpose(Call& call) {
  const Value x = call.tensor();
  Axes order = axes_between(0, x->rank());
  std::reverse(order.begin(), order.end());
  const std::string key = call.either("axes", "perm");
  return {transpose(x, call.has(key) ? call.integers(key) : order)};
}

Values read_swap_axes(Call& call) {
  const Value x = call.tensor();
  Axes order = axes_between(0, x->rank());
  std::swap(order[resolve_axis(call.integer("axis1", 0), x->rank())],
            order[resolve_axis(call.integer("axis2", 0), x->rank())]);
  return {transpose(x, order)};
}

Values read_move_axis(Call& call) {
  if (call.integers("source").size() != 1) refuse("it moves several axes; use transpose");
  return {move_axis(call.tensor(), call.integer("source", 0), call.integer("destination", 0))};
}

Values read_subscript(Call& call) { return {subscript(call.tensor(), call.indices("slice_spec"))}; }

/// A size of -1 reaches to the end.
Values read_slice(Call& call) {
  Value x = call.tensor();
  const Shape starts = call.sizes("begin", x->rank(), 0);
  const Shape sizes = call.sizes(call.either("shape", "size"), x->rank(), kOpen);
  for (int axis = 0; axis < x->rank(); ++axis) {
    const std::int64_t end =
        sizes[axis] == kOpen ? x.dim(axis) : std::int64_t{starts[axis]} + sizes[axis];
    if (starts[axis] < 0 || end < starts[axis] || end > x.dim(axis))
      refuse("it reaches outside its input; check the input's shape");
    x = slice(x, axis, {starts[axis], end});
  }
  return {x};
}

/// Keras 3 lists where the parts meet, and TensorFlow their sizes.
Values read_split(Call& call) {
  const std::string key = call.either("indices_or_sections", "num_or_size_splits");
  const int axis = call.integer("axis", 0);
  const Value x = call.tensor();
  call.find("num");
  if (!call.is_list(key)) return split_evenly(x, axis, call.integer(key, 1));
  if (!call.is_keras_3()) return split(x, axis, call.integers(key));
  Values parts;
  Stride part = {};
  for (const int end : call.integers(key)) {
    part = {part.end, end};
    parts.push_back(slice(x, axis, part));
  }
  parts.push_back(slice(x, axis, {part.end, {}}));
  return parts;
}

Values read_unstack(Call& call) {
  const int axis = call.integer("axis", 0);
  const Value x = call.tensor();
  call.require("num", x.dim(axis));
  Values parts;
  for (int i = 0; i < x.dim(axis); ++i) parts.push_back(take(x, axis, i));
  return parts;
}

/// The shorter of the input's shape and the counts gains ones in front.
Values read_tile(Call& call) {
  const Shape repeats = call.integers(call.either("repeats", "multiples"));
  const Value x = call.tensor();
  const Shape shape = with_rank(x->shape, static_cast<int>(repeats.size()));
  return {tile(reshape(x, shape), with_rank(repeats, x->rank()))};
}

Values read_repeat(Call& call) {
  const Value x = flat_without_axis(call);
  const int axis = call.integer("axis", 0);
  const Shape counts = call.sizes("repeats", x.dim(axis), 1);
  std::vector<int> indices;
  for (int i = 0; i < x.dim(axis); ++i)
    indices.resize(
        size_of({to_int(static_cast<std::int64_t>(indices.size()) + size_of({counts[i]}))}), i);
  return {gather(x, axis, indices)};
}

Values read_flip(Call& call) {
  Value x = call.tensor();
  for (const int axis : given_or_all_axes(call)) x = slice(x, axis, {{}, {}, -1});
  return {x};
}

Values read_roll(Call& call) {
  Value x = flat_without_axis(call);
  const Axes axes = call.has("axis") ? call.integers("axis") : Axes{0};
  const std::vector<int> shifts = call.sizes("shift", static_cast<int>(axes.size()), 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int cut = -(shifts[i] % std::max(x.dim(axes[i]), 1));
    x = concat({slice(x, axes[i], {cut, {}}), slice(x, axes[i], {0, cut})}, axes[i]);
  }
  return {reshape(x, call.tensor()->shape)};
}

/// One number, or one pair, stands for all axes.
Values read_pad(Call& call) {
  Value x = call.operand();
  const std::vector<int> cells = call.integers(call.either("pad_width", "paddings"));
  if (cells.empty() || (cells.size() > 2 && cells.size() != 2 * x->shape.size()))
    refuse("it needs a pair of paddings for each axis; the file is damaged");
  op::Pad pad = {{}, {}, call.number("constant_values", 0)};
  for (int axis = 0; axis < x->rank(); ++axis) {
    pad.before.push_back(cells[2 * axis % cells.size()]);
    pad.after.push_back(cells[(2 * axis + 1) % cells.size()]);
  }
  const std::string mode = snake_case(call.text("mode", "constant"));
  if (mode == "constant") return {cast(call.builder().apply(pad, {call.real(x)}), x->type)};
  if (mode != "reflect" && mode != "symmetric")
    refuse("its mode {} is not supported; use constant, reflect or symmetric", literal(mode));
  for (int axis = 0; axis < x->rank(); ++axis) {
    x = extend(x, axis, pad.before[axis], pad.after[axis],
               mode == "reflect" ? Border::kReflect : Border::kSymmetric);
  }
  return {x};
}

Values read_take(Call& call) {
  call.require("batch_dims", 0);
  call.find("validate_indices");
  return {gather(call.is_keras_3() ? flat_without_axis(call) : call.tensor(),
                 call.integer("axis", 0), indices_of(call))};
}

/// The input and the indices repeat to each other's size on the other axes.
Values read_take_along(Call& call) {
  const Value x = flat_without_axis(call);
  const int axis = resolve_axis(call.integer("axis", 0), x->rank());
  Shape others = x->shape;
  others[axis] = 1;
  const Value indices = broadcast(indices_of(call), others);
  others = with_rank(indices->shape, x->rank());
  others[axis] = 1;
  return {gather_elements(broadcast(x, others), axis, indices)};
}

Values read_one_hot(Call& call) {
  const int count = size_of({call.integer(call.either("num_classes", "depth"), 0)});
  const Axes classes = axes_between(0, count);
  const Value hot = compare(Relation::kEqual, unsqueeze(call.cast_to("int32", call.tensor()), {-1}),
                            call.builder().integers({count}, {classes.begin(), classes.end()}));
  return {call.real(move_axis(hot, -1, call.integer("axis", -1)))};
}

template <Value (*Move)(Value, int)>
Values read_blocks(Call& call) {
  call.require("data_format", call.is_keras_3() ? "channels_last" : "NHWC");
  return {Move(call.tensor(), call.integer("block_size", 0))};
}

}  // namespace

KerasEntries keras_rearrangements() {
  constexpr const char* kClamped = "an index beyond an end gives that end";
  return {
      {"Concatenate ops.Concatenate tf.concat", read_concatenate},
      {"ops.BroadcastTo tf.broadcast_to", read_broadcast},
      {"ops.DepthToSpace tf.compat.v1.nn.depth_to_space tf.nn.depth_to_space",
       read_blocks<depth_to_space>, "channels last"},
      {"ops.ExpandDims tf.expand_dims tf.raw_ops.ExpandDims", read_expand, "", "axis"},
      {"ops.Flip tf.reverse", read_flip},
      {"ops.GetItem tf.__operators__.getitem", read_subscript, "x[...] with constant indices",
       "slice_spec"},
      {"ops.Moveaxis", read_move_axis, "of one axis"},
      {"ops.OneHot tf.one_hot", read_one_hot, "of 1 and 0"},
      {"ops.Pad tf.compat.v1.pad tf.pad", read_pad},
      {"ops.Ravel", read_ravel},
      {"ops.Repeat tf.repeat", read_repeat},
      {"ops.Reshape tf.reshape tf.raw_ops.Reshape", read_reshape, "", "shape"},
      {"ops.Roll tf.roll", read_roll},
      {"ops.Slice tf.slice", read_slice, "from a constant start", "begin"},
      {"ops.SpaceToDepth tf.compat.v1.nn.space_to_depth tf.nn.space_to_depth",
       read_blocks<space_to_depth>, "channels last"},
      {"ops.Split tf.split", read_split},
      {"ops.Squeeze tf.compat.v1.squeeze tf.squeeze", read_squeeze},
      {"ops.Stack tf.stack", read_stack},
      {"ops.Swapaxes", read_swap_axes},
      {"ops.Take tf.compat.v1.gather tf.gather", read_take, kClamped, "indices"},
      {"ops.TakeAlongAxis", read_take_along, kClamped, "indices"},
      {"ops.Tile tf.tile", read_tile},
      {"ops.Transpose tf.compat.v1.transpose tf.transpose tf.raw_ops.Transpose", read_transpose, "",
       "perm"},
      {"ops.Unstack tf.unstack", read_unstack},
      {"tf.compat.v1.shape tf.shape", read_shape},
  };
}

}  // namespace kilonet::compiler

// The ONNX operators that take tensors of indices.
#include "builder/indexing.hpp"

#include <algorithm>

#include "builder/logic.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

using BinaryKind = op::Binary::Kind;

Value indices_of(NodeReader& node) {
  const Value indices = node.input(1);
  if (!indices->is_index())
    refuse("its indices are {}; cast them to int32 or int64", name_of(indices->type));
  return indices;
}

/// For each cell of `shape` its index on `axis`, with an axis of size 1 behind.
Value coordinates(Builder& builder, Shape shape, int axis) {
  shape.push_back(1);
  return broadcast(counting(builder, shape[axis], axis, static_cast<int>(shape.size())), shape);
}

Values read_gather_nd(NodeReader& node) {
  const Value indices = indices_of(node);
  const int batches = to_int(node.integer("batch_dims", 0));
  const Shape places = permuted(indices->shape, axes_between(0, indices->rank() - 1));
  Values parts;
  for (int axis = 0; axis < batches; ++axis)
    parts.push_back(coordinates(node.builder(), places, resolve_axis(axis, indices->rank() - 1)));
  parts.push_back(indices);
  return {gather_nd(node.input(), concat(parts, -1))};
}

/// The indices of each axis, if constant `rows` are all their combinations, in order.
std::optional<std::vector<Axes>> box_of(Value rows, Value x) {
  const Integers given = rows->integers();
  const int depth = rows.dim(1);
  const auto at = [&](int row, int axis) {
    const std::int64_t index = given[row * depth + axis];
    return index < 0 ? index + x.dim(axis) : index;
  };
  std::vector<Axes> box(depth);
  int run = 1;
  for (int axis = depth; axis-- > 0;) {
    Axes& own = box[axis];
    for (int row = 0; row < rows.dim(0) && (own.empty() || at(row, axis) > own.back()); row += run)
      own.push_back(to_int(at(row, axis)));
    const auto count = static_cast<int>(own.size());
    for (int row = 0; row < rows.dim(0); ++row) {
      if (at(row, axis) != own[row / run % count]) return {};
    }
    run *= count;
    if (own.front() < 0 || own.back() >= x.dim(axis) || rows.dim(0) % run != 0) return {};
  }
  return run == rows.dim(0) ? std::optional(box) : std::nullopt;
}

/// `x` with `updates` in a box, whose axes before `axis` it already fills.
Value with_box(Value x, const std::vector<Axes>& box, int axis, Value updates) {
  if (axis == static_cast<int>(box.size())) return reshape(updates, x->shape);
  const Axes& own = box[axis];
  const Value part = with_box(gather(x, axis, own), box, axis + 1, updates);
  if (own.back() - own.front() + 1 == part.dim(axis))
    return concat({slice(x, axis, {0, own.front()}), part, slice(x, axis, {own.back() + 1, {}})},
                  axis);
  Axes sources = axes_between(0, x.dim(axis));
  int next = x.dim(axis);
  for (const int index : own) sources[index] = next++;
  return gather(concat({x, part}, axis), axis, sources);
}

/// `indices` are as for gather_nd(). With a reduction, those that may repeat take effect in turn.
Value scatter(NodeReader& node, Value indices, Value updates) {
  constexpr BinaryKind kReductions[] = {BinaryKind::kAdd, BinaryKind::kMul, BinaryKind::kMaximum,
                                        BinaryKind::kMinimum};
  constexpr int kMostTurns = 64;
  const std::size_t reduction = node.choice("reduction", {"none", "add", "mul", "max", "min"});
  Value x = node.input();
  if (indices->size() == 0) return x;
  const Value rows = reshape(indices, {kOpen, indices.dim(-1)});
  if (rows.dim(1) > x->rank() || updates->is_index() != x->is_index())
    refuse("its indices or updates do not suit its data; export the model again");
  const auto reduced = [&](Value at, Value fresh) {
    if (reduction == 0) return fresh;
    const Value old = gather_nd(x, at);
    return combine({kReductions[reduction - 1]}, old, reshape(fresh, old->shape));
  };
  if (const auto box = rows->data ? box_of(rows, x) : std::nullopt)
    return with_box(x, *box, 0, reduced(rows, updates));
  if (reduction == 0) return scatter_nd(x, rows, updates);
  if (rows.dim(0) > kMostTurns)
    refuse("it reduces at over {} scattered places; use a matrix product", kMostTurns);
  for (int row = 0; row < rows.dim(0); ++row) {
    const Value at = slice(rows, 0, {row, row + 1});
    x = scatter_nd(x, at, reduced(at, take(reshape(updates, {rows.dim(0), kOpen}), 0, row)));
  }
  return x;
}

Values read_scatter_elements(NodeReader& node) {
  const Value indices = indices_of(node);
  if (indices->rank() != node.input()->rank() || indices->shape != node.input(2)->shape)
    refuse("its indices or updates do not suit its data; export the model again");
  const int indexed = resolve_axis(node.axis(0), indices->rank());
  Values parts;
  for (int axis = 0; axis < indices->rank(); ++axis) {
    parts.push_back(axis == indexed ? unsqueeze(indices, {-1})
                                    : coordinates(node.builder(), indices->shape, axis));
  }
  return {scatter(node, concat(parts, -1), node.input(2))};
}

/// From opset 11 on, a negative index counts from the back.
Values read_one_hot(NodeReader& node) {
  const int depth = to_int(reshape(cast(node.input(1), ElementType::kInt64), {})->integers()[0]);
  const int rank = node.input()->rank() + 1;
  const int axis = resolve_axis(node.axis(-1), rank);
  const Value indices = unsqueeze(cast(node.input(), ElementType::kInt64), {axis});
  const Value classes = counting(node.builder(), depth, axis, rank);
  Value is_hot = compare(Relation::kEqual, indices, classes);
  if (node.opset() >= 11) {
    const Value from_back = classes - node.builder().integers({}, {depth});
    is_hot = logical_or(is_hot, compare(Relation::kEqual, indices, from_back));
  }
  const Value values = reshape(node.input(2), {2});
  return {select(is_hot, take(values, 0, 1), take(values, 0, 0))};
}

/// Reverses the first steps of each sequence.
Values read_reverse_sequence(NodeReader& node) {
  const Value x = node.input();
  const int time = resolve_axis(node.integer("time_axis", 0), 2);
  if (node.integer("batch_axis", 1) != 1 - time)
    refuse("its batch and time are not its first two axes; the file is damaged");
  const Value lengths = unsqueeze(reshape(indices_of(node), {x.dim(1 - time)}), {time});
  const Value steps = counting(node.builder(), x.dim(time), time, 2);
  const Value sources = select(compare(Relation::kLess, steps, lengths),
                               lengths - steps - constant_like(steps, 1), steps);
  const Value batch = coordinates(node.builder(), sources->shape, 1 - time);
  const Value moved = unsqueeze(sources, {-1});
  return {gather_nd(x, concat(time == 0 ? Values{moved, batch} : Values{batch, moved}, -1))};
}

}  // namespace

std::vector<OnnxEntry> onnx_indexing() {
  constexpr const char* kFewTurns = "with a reduction, a constant block or up to 64 indices";
  return {
      {"Gather", [](NodeReader& n) { return Values{gather(n.input(), n.axis(0), indices_of(n))}; }},
      {"GatherElements",
       [](NodeReader& n) { return Values{gather_elements(n.input(), n.axis(0), indices_of(n))}; }},
      {"GatherND", read_gather_nd},
      {"OneHot", read_one_hot, "constant depth"},
      {"ReverseSequence", read_reverse_sequence},
      {"Scatter", read_scatter_elements},
      {"ScatterElements", read_scatter_elements, kFewTurns},
      {"ScatterND", [](NodeReader& n) { return Values{scatter(n, indices_of(n), n.input(2))}; },
       kFewTurns},
  };
}

}  // namespace kilonet::compiler

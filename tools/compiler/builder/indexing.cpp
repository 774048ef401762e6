#include "builder/indexing.hpp"

#include <algorithm>

#include "builder/logic.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

Value numbers(Value beside, const Shape& shape, const std::vector<int>& values) {
  return beside.builder().integers(shape, {values.begin(), values.end()});
}

Value number(Value beside, int value) { return numbers(beside, {}, {value}); }

/// `x` with the axes that `indices` index joined, and the indices into that axis.
std::pair<Value, Value> flattened(Value x, Value indices) {
  const int depth = indices.dim(-1);
  if (depth < 1 || depth > x->rank())
    refuse("it has {} indices for {} axes; export the model again", depth, x->rank());
  Value flat = take(indices, -1, 0);
  if (depth > 1 || flat->data) flat = from_the_front(flat, x.dim(0));
  for (int axis = 1; axis < depth; ++axis)
    flat = flat * number(x, x.dim(axis)) + from_the_front(take(indices, -1, axis), x.dim(axis));
  Shape shape(x->shape.begin() + depth - 1, x->shape.end());
  shape[0] = kOpen;
  return {reshape(x, shape), flat};
}

/// With constant indices it is a gather from both, or a join if they count up, as a loop's do.
Value put(Value x, Value indices, Value rows) {
  if (!indices->data) return x.builder().apply(op::Put{0}, {x, indices, rows});
  const std::vector<std::int64_t> places = indices->integers();
  const auto is_gap = [](std::int64_t a, std::int64_t b) { return b != a + 1; };
  if (!places.empty() && std::adjacent_find(places.begin(), places.end(), is_gap) == places.end()) {
    const int first = to_int(places.front());
    const int end = to_int(places.back()) + 1;
    Values parts = {rows};
    if (first > 0) parts.insert(parts.begin(), slice(x, 0, {0, first}));
    if (end < x.dim(0)) parts.push_back(slice(x, 0, {end, x.dim(0)}));
    if (parts.size() > 1) return concat(parts, 0);
  }
  std::vector<int> sources = axes_between(0, x.dim(0));
  int next = x.dim(0);
  for (const std::int64_t index : places) sources[index] = next++;
  return gather(concat({x, rows}, 0), 0, sources);
}

/// The places in a flat tensor with these strides, of a block that starts at its corner.
Value block_at_corner(Value beside, const Shape& block, const std::vector<int>& strides) {
  size_of(block);
  return numbers(beside, block, Walk{block, strides}.offsets());
}

void require_blocks(Value x, int block) {
  if (x->rank() != 4 || block < 1)
    refuse("it cannot take blocks of {} from {}; export the model again", block,
           to_string(x->shape));
}

}  // namespace

Value held_within(Value x, int high) {
  return combine({Kind::kMinimum}, combine({Kind::kMaximum}, x, number(x, 0)), number(x, high));
}

Value from_the_front(Value indices, int length) {
  if (indices->data) return gather(numbers(indices, {length}, axes_between(0, length)), 0, indices);
  const Value is_negative = compare(Relation::kLess, indices, number(indices, 0));
  return held_within(indices + is_negative * number(indices, length), length - 1);
}

Value gather_nd(Value x, Value indices) {
  const auto [rows, flat] = flattened(x, indices);
  return gather(rows, 0, flat);
}

Value scatter_nd(Value x, Value indices, Value updates) {
  if (indices->size() == 0) return x;
  const auto [rows, flat] = flattened(x, indices);
  Shape shape = rows->shape;
  shape[0] = flat->size();
  return reshape(put(rows, reshape(flat, {kOpen}), reshape(updates, shape)), x->shape);
}

Value gather_elements(Value x, int axis, Value indices) {
  axis = resolve_axis(axis, x->rank());
  bool fits = indices->rank() == x->rank();
  for (int other = 0; fits && other < x->rank(); ++other)
    fits = other == axis || indices.dim(other) <= x.dim(other);
  if (!fits)
    refuse("indices of {} do not suit {}; export the model again", to_string(indices->shape),
           to_string(x->shape));
  std::vector<int> strides = strides_of(x->shape);
  const Value along =
      from_the_front(indices, x.dim(axis)) * number(x, std::exchange(strides[axis], 0));
  return gather(reshape(x, {kOpen}), 0, along + block_at_corner(x, indices->shape, strides));
}

Value update_slice(Value x, Value part, Value starts) {
  if (part->rank() != x->rank() || starts->shape != Shape{x->rank()} ||
      !std::equal(part->shape.begin(), part->shape.end(), x->shape.begin(), std::less_equal<>()))
    refuse("{} is no part of {}; export the model again", to_string(part->shape),
           to_string(x->shape));
  // The last axes that the part fills move as one row.
  int depth = x->rank();
  while (depth > 0 && part.dim(depth - 1) == x.dim(depth - 1)) --depth;
  if (depth == 0) return part;
  const Axes outer = axes_between(0, depth);
  const std::vector<int> strides = strides_of(permuted(x->shape, outer));
  Value corner = number(x, 0);
  for (const int axis : outer) {
    if (part.dim(axis) < x.dim(axis))
      corner = corner + held_within(take(starts, 0, axis), x.dim(axis) - part.dim(axis)) *
                            number(x, strides[axis]);
  }
  const Value rows =
      reshape(corner + block_at_corner(x, permuted(part->shape, outer), strides), {kOpen});
  const int run = strides_of(x->shape)[depth - 1];
  return reshape(put(reshape(x, {kOpen, run}), rows, reshape(part, {kOpen, run})), x->shape);
}

Value extend(Value x, int axis, int before, int after, Border border) {
  const int length = x.dim(axis);
  if (before < 0 || after < 0 || length == 0)
    refuse("it cannot pad {} values by {} and {}; export the model again", length, before, after);
  const int period = border == Border::kWrap        ? length
                     : border == Border::kSymmetric ? 2 * length
                                                    : std::max(2 * length - 2, 1);
  std::vector<int> indices(size_of({to_int(std::int64_t{before} + length + after)}));
  int at = -before;
  for (int& index : indices) {
    const int turn = (at % period + period) % period;
    index = border == Border::kEdge ? std::clamp(at, 0, length - 1)
            : turn < length         ? turn
                                    : period - turn - (border == Border::kSymmetric ? 1 : 0);
    ++at;
  }
  return gather(x, axis, indices);
}

Value space_to_depth(Value x, int block) {
  require_blocks(x, block);
  const int height = x.dim(1) / block;
  const int width = x.dim(2) / block;
  const Value blocks = reshape(x, {x.dim(0), height, block, width, block, x.dim(3)});
  return reshape(transpose(blocks, {0, 1, 3, 2, 4, 5}), {x.dim(0), height, width, kOpen});
}

Value depth_to_space(Value x, int block) {
  require_blocks(x, block);
  const Value blocks = reshape(x, {x.dim(0), x.dim(1), x.dim(2), block, block, kOpen});
  return reshape(transpose(blocks, {0, 1, 3, 2, 4, 5}),
                 {x.dim(0), x.dim(1) * block, x.dim(2) * block, kOpen});
}

}  // namespace kilonet::compiler

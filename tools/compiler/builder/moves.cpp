#include "builder/moves.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

std::set<int> resolve_axes(const Axes& axes, int rank) {
  std::set<int> resolved;
  for (const int axis : axes) resolved.insert(resolve_axis(axis, rank));
  return resolved;
}

Span span_of(const Stride& stride, int length) {
  if (stride.step == 0) refuse("its stride is 0; export the model again");
  const auto step =
      static_cast<int>(std::clamp<std::int64_t>(stride.step, -length - 1, length + 1));
  const int low = step > 0 ? 0 : -1;
  const int high = low + length;
  const auto place = [&](std::optional<std::int64_t> at, int otherwise) {
    if (!at) return otherwise;
    return static_cast<int>(std::clamp<std::int64_t>(*at < 0 ? *at + length : *at, low, high));
  };
  const int first = place(stride.begin, step > 0 ? low : high);
  const int end = place(stride.end, step > 0 ? high : low);
  const int count =
      detail::divide_up(std::max(step > 0 ? end - first : first - end, 0), std::abs(step));
  return {count == 0 ? 0 : first, step, count};
}

int resolve_index(std::int64_t index, int length) {
  if (index < -length || index >= length) {
    refuse("there is no index {} in {}; export the model again", index, length);
  }
  return static_cast<int>(index < 0 ? index + length : index);
}

Value slice_axis(Value x, int axis, Span span) {
  op::Slice slice;
  for (const int size : x->shape) slice.spans.push_back({0, 1, size});
  slice.spans[resolve_axis(axis, x->rank())] = span;
  return x.builder().apply(slice, {x});
}

}  // namespace

Value reshape(Value x, Shape shape) {
  if (const auto open = std::find(shape.begin(), shape.end(), kOpen); open != shape.end()) {
    *open = 1;
    *open = x->size() / std::max(size_of(shape), 1);
  }
  return x.builder().apply(op::Reshape{shape}, {x});
}

Value squeeze(Value x, const Axes& axes) {
  const std::set<int> named = resolve_axes(axes, x->rank());
  Shape shape;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (axes.empty() ? x.dim(axis) != 1 : named.count(axis) == 0) shape.push_back(x.dim(axis));
  }
  return reshape(x, shape);
}

Value unsqueeze(Value x, const Axes& axes) {
  Shape shape = x->shape;
  for (const int axis : resolve_axes(axes, x->rank() + static_cast<int>(axes.size()))) {
    shape.insert(shape.begin() + std::min<int>(axis, static_cast<int>(shape.size())), 1);
  }
  return reshape(x, shape);
}

Value transpose(Value x, const Axes& order) {
  op::Transpose transpose;
  for (const int axis : order) transpose.order.push_back(resolve_axis(axis, x->rank()));
  return x.builder().apply(transpose, {x});
}

Value move_axis(Value x, int from, int to) {
  Axes order = axes_between(0, x->rank());
  order.erase(order.begin() + resolve_axis(from, x->rank()));
  order.insert(order.begin() + resolve_axis(to, x->rank()), from);
  return transpose(x, order);
}

Value subscript(Value x, const std::vector<Index>& indices) {
  auto unnamed = static_cast<std::ptrdiff_t>(x->rank());
  for (const Index& index : indices) {
    if (index.kind == Index::Kind::kStride || index.kind == Index::Kind::kOne) --unnamed;
  }
  if (unnamed < 0)
    refuse("it has more indices than {} has axes; export the model again", to_string(x->shape));

  op::Slice slice;
  Shape shape;
  const auto next_length = [&] { return x->shape[slice.spans.size()]; };
  const auto keep = [&](const Stride& stride) {
    slice.spans.push_back(span_of(stride, next_length()));
    shape.push_back(slice.spans.back().count);
  };
  const auto keep_unnamed = [&] {
    for (; unnamed > 0; --unnamed) keep({});
  };
  for (const Index& index : indices) {
    if (index.kind == Index::Kind::kStride) keep(index.stride);
    if (index.kind == Index::Kind::kEllipsis) keep_unnamed();
    if (index.kind == Index::Kind::kNewAxis) shape.push_back(1);
    if (index.kind == Index::Kind::kOne) {
      slice.spans.push_back({resolve_index(index.stride.begin.value_or(0), next_length()), 1, 1});
    }
  }
  keep_unnamed();
  return reshape(x.builder().apply(slice, {x}), shape);
}

Value slice(Value x, int axis, const Stride& stride) {
  return slice_axis(x, axis, span_of(stride, x.dim(axis)));
}

Value take(Value x, int axis, int index) {
  return squeeze(slice_axis(x, axis, {resolve_index(index, x.dim(axis)), 1, 1}), {axis});
}

Value gather(Value x, int axis, Value indices) {
  Shape shape = x->shape;
  const auto place = shape.erase(shape.begin() + resolve_axis(axis, x->rank()));
  shape.insert(place, indices->shape.begin(), indices->shape.end());
  if (!indices->data) {
    const op::Take take = {resolve_axis(axis, x->rank())};
    return reshape(x.builder().apply(take, {x, reshape(indices, {kOpen})}), shape);
  }
  std::vector<int> resolved;
  for (const std::int64_t index : indices->integers())
    resolved.push_back(resolve_index(index, x.dim(axis)));
  return reshape(gather(x, axis, resolved), shape);
}

Value gather(Value x, int axis, const std::vector<int>& indices) {
  const Span span = {indices.empty() ? 0 : indices[0],
                     indices.size() < 2 ? 1 : indices[1] - indices[0],
                     static_cast<int>(indices.size())};
  const auto is_uneven = [&](int a, int b) { return b - a != span.step; };
  if (std::adjacent_find(indices.begin(), indices.end(), is_uneven) == indices.end()) {
    return slice_axis(x, axis, span);
  }
  return x.builder().apply(op::Gather{resolve_axis(axis, x->rank()), indices}, {x});
}

Value concat(const Values& parts, int axis) {
  if (parts.empty()) refuse("it has no inputs; the file is damaged");
  const auto is_wide = [](Value part) { return part->type == ElementType::kInt64; };
  Values filled;
  for (const Value part : parts) {
    if (part->size() == 0) continue;
    const bool widens = part->data && part->is_index() && part->type != ElementType::kInt64 &&
                        std::any_of(parts.begin(), parts.end(), is_wide);
    Tensor same_type = {part->name, ElementType::kInt64, part->shape, {}, {}};
    if (widens) same_type.set_integers(part->integers());
    filled.push_back(widens ? part.builder().declare(same_type) : part);
  }
  if (filled.empty()) return parts[0];
  return filled[0].builder().apply(op::Concat{resolve_axis(axis, filled[0]->rank())}, filled);
}

Value stack(Values parts, int axis) {
  for (Value& part : parts) part = unsqueeze(part, {axis});
  return concat(parts, axis);
}

Values split(Value x, int axis, Shape sizes) {
  const auto total = [&] { return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}); };
  if (const auto open = std::find(sizes.begin(), sizes.end(), kOpen); open != sizes.end()) {
    *open = to_int(x.dim(axis) - (total() - kOpen));
  }
  if (total() != x.dim(axis)) {
    refuse("{} cannot be split into {}; export the model again", x.dim(axis), to_string(sizes));
  }
  Values parts;
  int start = 0;
  for (const int size : sizes) {
    parts.push_back(slice_axis(x, axis, {size == 0 ? 0 : start, 1, size}));
    start += size;
  }
  return parts;
}

Values split_evenly(Value x, int axis, int parts) {
  if (parts < 1 || parts > x.dim(axis)) {
    refuse("{} cannot be split into {} parts; export the model again", x.dim(axis), parts);
  }
  return split(x, axis, Shape(parts, x.dim(axis) / parts));
}

Value broadcast(Value x, const Shape& shape) {
  const Value ranked = reshape(x, with_rank(x->shape, static_cast<int>(shape.size())));
  const Shape wanted = with_rank(shape, ranked->rank());
  op::Slice slice;
  for (int axis = 0; axis < ranked->rank(); ++axis) {
    const int size = ranked.dim(axis);
    if (size != 1 && wanted[axis] != 1 && wanted[axis] != size) {
      refuse("{} cannot repeat to {}; export the model again", to_string(x->shape),
             to_string(shape));
    }
    slice.spans.push_back(size == 1 ? Span{0, 0, wanted[axis]} : Span{0, 1, size});
  }
  return x.builder().apply(slice, {ranked});
}

Value tile(Value x, const Shape& repeats) {
  if (repeats.size() != x->shape.size())
    refuse("it needs a count for each axis; the file is damaged");
  Shape single;
  Shape repeated;
  Shape result;
  for (int axis = 0; axis < x->rank(); ++axis) {
    single.insert(single.end(), {1, x.dim(axis)});
    repeated.insert(repeated.end(), {repeats[axis], x.dim(axis)});
    result.push_back(size_of({repeats[axis], x.dim(axis)}));
  }
  return reshape(broadcast(reshape(x, single), repeated), result);
}

}  // namespace kilonet::compiler

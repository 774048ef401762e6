// The TFLite operators that make shapes and indices, or move values by indices that may be
// computed.
#include "builder/indexing.hpp"

#include <cmath>

#include "builder/logic.hpp"
#include "import/tflite/reader.hpp"
#include "kilonet/numeric/real.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;

Value vector_of(Reader reader, const std::vector<int>& values) {
  return reader.builder().integers({static_cast<int>(values.size())},
                                   {values.begin(), values.end()});
}

Values read_broadcast_shapes(Reader reader) {
  const int rank = std::max(reader.input(0)->size(), reader.input(1)->size());
  Shape shape = with_rank(reader.numbers(0), rank);
  const Shape other = with_rank(reader.numbers(1), rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) shape[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != shape[axis])
      refuse("{} cannot repeat to {}; export the model again", to_string(other), to_string(shape));
  }
  return {vector_of(reader, shape)};
}

Values read_range(Reader reader) {
  const Value start = reshape(reader.unscaled_input(), {});
  const Value step = reshape(reader.input(2), {});
  const Value extent = reshape(reader.input(1), {}) - start;
  if (step->floats()[0] == 0) refuse("its step is 0; export the model again");
  const int count = size_of({detail::whole(std::ceil(extent->floats()[0] / step->floats()[0]))});
  return {start + cast(vector_of(reader, axes_between(0, count)), start->type) * step};
}

Values read_one_hot(Reader reader) {
  const auto* options = reader.find_options<tflite::OneHotOptions>();
  const int axis = options == nullptr ? 0 : options->axis();
  const Value indices = unsqueeze(reader.input(), {axis});
  Shape shape(indices->rank(), 1);
  shape[resolve_axis(axis, indices->rank())] = reader.number(1);
  const Value all = reshape(vector_of(reader, axes_between(0, size_of(shape))), shape);
  return {select(compare(Relation::kEqual, indices, all), reader.input(2), reader.input(3))};
}

/// A corner that the device computes moves so that the part fits.
Values read_slice(Reader reader) {
  Value x = reader.input();
  const Value begins = reader.input(1);
  const std::vector<int> sizes = reader.numbers(2);
  if (begins->size() != x->rank() || sizes.size() != x->shape.size())
    refuse("it needs a begin and a size for each axis; the file is damaged");
  op::Slice slice;
  for (int axis = 0; axis < x->rank(); ++axis) {
    const int size = sizes[axis];
    if (begins->data || size == -1 || size >= x.dim(axis)) {
      const int begin = begins->data || size == -1 ? reader.numbers(1)[axis] : 0;
      const int count = size == -1 ? to_int(std::int64_t{x.dim(axis)} - begin) : size;
      slice.spans.push_back({count == 0 ? 0 : begin, 1, count});
      continue;
    }
    const Value begin = held_within(take(begins, 0, axis), x.dim(axis) - size);
    x = gather(x, axis, begin + vector_of(reader, axes_between(0, size_of({size}))));
    slice.spans.push_back({0, 1, size});
  }
  return {reader.builder().apply(slice, {x})};
}

/// Each item of a batch has its own indices, so the batch is joined with their axis.
Values read_gather(Reader reader) {
  const auto* options = reader.find_options<tflite::GatherOptions>();
  const Value x = reader.input();
  const Value indices = reader.input(1);
  const int axis = resolve_axis(options == nullptr ? 0 : options->axis(), x->rank());
  int shared = options == nullptr ? 0 : options->batch_dims();
  if (shared < 0) shared += indices->rank();
  if (shared == 0) return {gather(x, axis, indices)};

  const auto part = [](Value of, int begin, int end) {
    return permuted(of->shape, axes_between(begin, end));
  };
  if (shared < 0 || shared > std::min(axis, indices->rank()) || x->size() == 0 ||
      part(x, 0, shared) != part(indices, 0, shared))
    refuse("its batch_dims does not suit its inputs; export the model again");
  const int batch = size_of(part(x, 0, shared));
  const int outer = size_of(part(x, shared, axis));
  const int length = x.dim(axis);
  const Value rows = reshape(transpose(reshape(x, {batch, outer, length, kOpen}), {1, 0, 2, 3}),
                             {outer, batch * length, kOpen});
  const Value firsts = unsqueeze(vector_of(reader, Walk{{batch}, {length}}.offsets()), {1});
  const Value picked =
      gather(rows, 1, from_the_front(reshape(indices, {batch, kOpen}), length) + firsts);
  Shape shape = x->shape;
  shape.insert(shape.erase(shape.begin() + axis), indices->shape.begin() + shared,
               indices->shape.end());
  return {reshape(transpose(picked, {1, 0, 2, 3}), shape)};
}

/// An int8 table for a float output stays int8, and may have a scale for each row.
Values read_embedding(Reader reader) {
  const Value table = reader.input(1);
  const Value indices = reader.input(0);
  if (table->is_float() || !reader.output().is_float()) return {gather(table, 0, indices)};
  const Scaling& scaling = table->scaling;
  if (scaling.scales.size() < 2) {
    require_type(reader.stored_input(1).tensor(), {ElementType::kInt8});
    return {cast(gather(table, 0, indices), ElementType::kFloat32)};
  }
  if (scaling.axis != 0 || static_cast<int>(scaling.scales.size()) != table.dim(0))
    refuse("its table needs one scale, or one for each row; quantise the model again");
  Builder& builder = reader.builder();
  const Value steps = gather(builder.reinterpret(table, {{1}, scaling.zero_point}), 0, indices);
  const Value scales = along(builder.floats({table.dim(0)}, scaling.scales), table, {0});
  return {cast(steps, ElementType::kFloat32) * gather(scales, 0, indices)};
}

Values read_update(Reader reader) {
  const Value part = reader.builder().reinterpret(reader.input(1), reader.input()->scaling);
  return {update_slice(reader.input(), part, reader.input(2))};
}

}  // namespace

std::vector<TfliteEntry> tflite_indexing() {
  using namespace scope;
  constexpr const char* kConstants = "of constants; costs nothing";
  return {
      {Kind::BROADCAST_ARGS, read_broadcast_shapes, kConstants},
      {Kind::DYNAMIC_UPDATE_SLICE, read_update, kAny},
      {Kind::EMBEDDING_LOOKUP, read_embedding, "any type; int8 to float32"},
      {Kind::GATHER, read_gather, kAny},
      {Kind::GATHER_ND, [](Reader r) { return Values{gather_nd(r.input(), r.input(1))}; }, kAny},
      {Kind::ONE_HOT, read_one_hot, kAny},
      {Kind::RANGE, read_range, kConstants},
      {Kind::RANK, [](Reader r) { return Values{r.builder().integers({}, {r.input()->rank()})}; },
       kFree},
      {Kind::SHAPE, [](Reader r) { return Values{vector_of(r, r.input()->shape)}; }, kFree},
      {Kind::SLICE, read_slice, "any type; constant sizes"},
  };
}

}  // namespace kilonet::compiler

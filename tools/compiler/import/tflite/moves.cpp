// The TFLite operators that move values, or tell their shape.
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;

Values read_reshape(Reader reader) {
  if (reader.has_input(1)) return {reshape(reader.input(), reader.numbers(1))};
  const auto* options = reader.find_options<tflite::ReshapeOptions>();
  const Shape shape = items(options == nullptr ? nullptr : options->new_shape());
  return {reshape(reader.input(), shape.empty() ? reader.output().shape : shape)};
}

Values read_squeeze(Reader reader) {
  const auto* options = reader.find_options<tflite::SqueezeOptions>();
  return {squeeze(reader.input(), items(options == nullptr ? nullptr : options->squeeze_dims()))};
}

Values read_shape(Reader reader) {
  const Shape& shape = reader.input()->shape;
  return {reader.builder().integers({reader.input()->rank()}, {shape.begin(), shape.end()})};
}

Values read_pad(Reader reader) {
  reader.compute();
  op::Pad pad = {{}, {}, static_cast<float>(reader.output().zero_point())};
  for (const int cells : reader.numbers(1))
    (pad.before.size() == pad.after.size() ? pad.before : pad.after).push_back(cells);
  if (reader.has_input(2)) {
    const Value value = reshape(reader.input(2), {});
    require_type(value.tensor(), {reader.input()->type});
    pad.value = value->is_float() ? value->floats()[0] : static_cast<float>(value->integers()[0]);
  }
  return {reader.builder().apply(pad, {reader.input()})};
}

Values read_slice(Reader reader) {
  const std::vector<int> begins = reader.numbers(1);
  const std::vector<int> sizes = reader.numbers(2);
  if (sizes.size() != begins.size())
    refuse("its begins and sizes differ in count; the file is damaged");
  op::Slice slice;
  for (const int begin : begins) {
    const std::size_t axis = slice.spans.size();
    slice.spans.push_back(
        {begin, 1,
         sizes[axis] == -1 ? reader.input().dim(static_cast<int>(axis)) - begin : sizes[axis]});
  }
  return {reader.builder().apply(slice, {reader.input()})};
}

Values read_strided_slice(Reader reader) {
  const auto& options = reader.options<tflite::StridedSliceOptions>();
  const Integers begins = reader.input(1)->integers();
  const Integers ends = reader.input(2)->integers();
  const Integers steps = reader.input(3)->integers();
  if (ends.size() != begins.size() || steps.size() != begins.size() || begins.size() > 31) {
    refuse("its begins, ends and strides differ in count; the file is damaged");
  }
  std::vector<Index> indices(begins.size());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto has = [&](int mask) { return (mask >> i & 1) != 0; };
    Index& index = indices[i];
    index.kind = has(options.ellipsis_mask())      ? Index::Kind::kEllipsis
                 : has(options.new_axis_mask())    ? Index::Kind::kNewAxis
                 : has(options.shrink_axis_mask()) ? Index::Kind::kOne
                                                   : Index::Kind::kStride;
    if (!has(options.begin_mask())) index.stride.begin = begins[i];
    if (!has(options.end_mask())) index.stride.end = ends[i];
    index.stride.step = steps[i];
  }
  if (options.offset()) refuse("its offset option is not supported; export with a fixed batch");
  return {subscript(reader.input(), indices)};
}

Values read_reverse(Reader reader) {
  Value x = reader.input();
  for (const int axis : reader.numbers(1)) x = slice(x, axis, {{}, {}, -1});
  return {x};
}

Values read_gather(Reader reader) {
  const auto* options = reader.find_options<tflite::GatherOptions>();
  if (options != nullptr && options->batch_dims() != 0)
    refuse("its batch_dims is not supported; make it 0");
  return {gather(reader.input(), options == nullptr ? 0 : options->axis(), reader.input(1))};
}

/// Raw values are joined, so a change of scale would be lost.
Values joined(Reader reader, Value result) {
  if (!(result->scaling == reader.output().scaling)) {
    refuse("its inputs and output differ in scale or zero point; quantise the model again");
  }
  return {result};
}

Values read_concatenation(Reader reader) {
  const auto* options = reader.find_options<tflite::ConcatenationOptions>();
  if (!activation_of(options).is_none())
    refuse("its fused activation is not supported; make it a layer of its own");
  return joined(reader, concat(reader.inputs(), options == nullptr ? 0 : options->axis()));
}

Values read_pack(Reader reader) {
  const auto* options = reader.find_options<tflite::PackOptions>();
  return joined(reader, stack(reader.inputs(), options == nullptr ? 0 : options->axis()));
}

Values read_unpack(Reader reader) {
  const int axis = reader.options<tflite::UnpackOptions>().axis();
  Values parts = split(reader.input(), axis, Shape(reader.output_count(), 1));
  for (Value& part : parts) part = squeeze(part, {axis});
  return parts;
}

Values read_zeros(Reader reader) {
  Tensor like = reader.output();
  like.shape = reader.input()->shape;
  return {reader.builder().declare(like.zeros())};
}

}  // namespace

std::vector<Entry> tflite_moves() {
  constexpr const char* kAny = "any type";
  constexpr const char* kFree = "any type; costs nothing";
  return {
      {Kind::BROADCAST_TO, [](Reader r) { return Values{broadcast(r.input(), r.numbers(1))}; },
       kAny},
      {Kind::CONCATENATION, read_concatenation, kAny},
      {Kind::EXPAND_DIMS, [](Reader r) { return Values{unsqueeze(r.input(), {r.number(1)})}; },
       kFree},
      {Kind::FILL, [](Reader r) { return Values{broadcast(r.input(1), r.numbers(0))}; }, kAny},
      {Kind::GATHER, read_gather, "any type; constant indices"},
      {Kind::PACK, read_pack, kAny},
      {Kind::PAD, read_pad, "float32, int8, int16"},
      {Kind::PADV2, read_pad, "float32, int8, int16"},
      {Kind::RESHAPE, read_reshape, kFree},
      {Kind::REVERSE_V2, read_reverse, kAny},
      {Kind::SHAPE, read_shape, kFree},
      {Kind::SLICE, read_slice, kAny},
      {Kind::SPLIT,
       [](Reader r) { return split_evenly(r.input(1), r.number(0), r.output_count()); }, kAny},
      {Kind::SPLIT_V, [](Reader r) { return split(r.input(), r.number(2), r.numbers(1)); }, kAny},
      {Kind::SQUEEZE, read_squeeze, kFree},
      {Kind::STRIDED_SLICE, read_strided_slice, kAny},
      {Kind::TILE, [](Reader r) { return Values{tile(r.input(), r.numbers(1))}; }, kAny},
      {Kind::TRANSPOSE, [](Reader r) { return Values{transpose(r.input(), r.numbers(1))}; }, kAny},
      {Kind::UNPACK, read_unpack, kAny},
      {Kind::ZEROS_LIKE, read_zeros, kFree},
  };
}

}  // namespace kilonet::compiler

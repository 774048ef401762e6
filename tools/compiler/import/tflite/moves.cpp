// The TFLite operators that move values by a fixed pattern.
#include <algorithm>
#include <cmath>

#include "builder/indexing.hpp"
#include "import/tflite/reader.hpp"
#include "kilonet/numeric/real.hpp"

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

/// Input `index` has a pair for each of so many `axes`. The value is a real 0.
op::Pad pad_of(Reader reader, std::size_t index, std::size_t axes) {
  op::Pad pad = {{}, {}, static_cast<float>(reader.output().zero_point())};
  for (const int cells : reader.numbers(index))
    (pad.before.size() == pad.after.size() ? pad.before : pad.after).push_back(cells);
  if (pad.before.size() != axes || pad.after.size() != axes)
    refuse("it needs two amounts for each of {} axes; the file is damaged", axes);
  return pad;
}

Value padded(Reader reader, const op::Pad& pad) {
  const bool counts = reader.compute_or_count();
  const Value x = reader.input();
  return reader.builder().apply_as(counts ? x.tensor() : reader.output(), pad, {x});
}

Values read_pad(Reader reader) {
  op::Pad pad = pad_of(reader, 1, reader.input()->shape.size());
  if (reader.has_input(2)) {
    const Value value = reshape(reader.input(2), {});
    if (!value->is_index() || !reader.input()->is_index())
      require_type(value.tensor(), {reader.input()->type});
    pad.value = value->is_float() ? value->floats()[0] : static_cast<float>(value->integers()[0]);
    if (value->is_index() && std::abs(pad.value) >= 0x1p24F)
      refuse("a whole number of over 24 bits is not supported as its value; use a smaller one");
  }
  return {padded(reader, pad)};
}

Values read_mirror_pad(Reader reader) {
  const auto* options = reader.find_options<tflite::MirrorPadOptions>();
  const int mode = options == nullptr ? 0 : options->mode();
  if (mode != 0 && mode != 1)
    refuse("its mode is neither REFLECT nor SYMMETRIC; the file is damaged");
  Value x = reader.input();
  const op::Pad pad = pad_of(reader, 1, x->shape.size());
  for (int axis = x->rank() - 1; axis >= 0; --axis) {
    if (std::max(pad.before[axis], pad.after[axis]) >= x.dim(axis) + mode)
      refuse("it mirrors more than the {} values of axis {}; pad less", x.dim(axis), axis);
    x = extend(x, axis, pad.before[axis], pad.after[axis],
               mode == 0 ? Border::kReflect : Border::kSymmetric);
  }
  return {x};
}

/// The blocks of SPACE_TO_BATCH_ND and its inverse, which divide the axes after the batch.
Shape blocks_of(Reader reader) {
  Shape blocks = reader.numbers(1);
  if (size_of(blocks) == 0 || blocks.size() >= reader.input()->shape.size())
    refuse("its blocks {} do not suit its input; the file is damaged", to_string(blocks));
  return blocks;
}

/// From [batch, size, block, size, block, ..., rest] to [block, block, ..., batch, size, ...,
/// rest].
Axes blocks_first(int count) {
  Axes order;
  for (int axis = 1; axis <= count; ++axis) order.push_back(2 * axis);
  order.push_back(0);
  for (int axis = 1; axis <= count + 1; ++axis) order.push_back(2 * axis - 1);
  return order;
}

Values read_space_to_batch(Reader reader) {
  const Shape blocks = blocks_of(reader);
  op::Pad pad = pad_of(reader, 2, blocks.size());
  for (std::vector<int>* cells : {&pad.before, &pad.after}) {
    cells->insert(cells->begin(), 0);
    cells->resize(reader.input()->shape.size());
  }
  const Value x = padded(reader, pad);
  Shape shape = x->shape;
  Shape divided = {shape[0]};
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (shape[i + 1] % blocks[i] != 0)
      refuse("blocks of {} do not fill {}; export the model again", blocks[i], shape[i + 1]);
    divided.insert(divided.end(), {shape[i + 1] /= blocks[i], blocks[i]});
  }
  divided.push_back(shape[0] = kOpen);
  return {reshape(transpose(reshape(x, divided), blocks_first(static_cast<int>(blocks.size()))),
                  shape)};
}

Values read_batch_to_space(Reader reader) {
  const Shape blocks = blocks_of(reader);
  const op::Pad crops = pad_of(reader, 2, blocks.size());
  Shape shape = reader.input()->shape;
  Shape divided = blocks;
  divided.push_back(shape[0] /= size_of(blocks));
  std::vector<Index> kept(1);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    divided.push_back(shape[i + 1]);
    shape[i + 1] = size_of({shape[i + 1], blocks[i]});
    if (crops.before[i] < 0 || crops.after[i] < 0 || crops.after[i] > shape[i + 1])
      refuse("its crops do not suit its input; the file is damaged");
    kept.push_back({{}, {crops.before[i], shape[i + 1] - crops.after[i]}});
  }
  divided.push_back(kOpen);
  const Axes order = inverse(blocks_first(static_cast<int>(blocks.size())));
  return {subscript(reshape(transpose(reshape(reader.input(), divided), order), shape), kept)};
}

template <typename Options, Value (*Move)(Value, int)>
Values read_depth_move(Reader reader) {
  return {Move(reader.input(), reader.options<Options>().block_size())};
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
    // With this option an end counts from its begin.
    if (options.offset() && index.stride.end) {
      const std::int64_t end =
          std::int64_t{to_int(index.stride.begin.value_or(0))} + to_int(ends[i]);
      if (begins[i] < 0 || steps[i] < 0)
        refuse("its offset option needs begins and strides above 0; export with a fixed batch");
      index.stride.end = end;
    }
    index.stride.step = steps[i];
  }
  return {subscript(reader.input(), indices)};
}

Values read_reverse(Reader reader) {
  Value x = reader.input();
  for (const int axis : reader.numbers(1)) x = slice(x, axis, {{}, {}, -1});
  return {x};
}

/// Raw values are joined, so a change of scale would be lost.
Values joined(Reader reader, Value result) {
  if (!(result->scaling == reader.output().scaling)) {
    refuse("its inputs and output differ in scale or zero point; quantise the model again");
  }
  return {result};
}

/// Desktop TFLite brings a uint8 part to the output's scale in float.
Value rescaled_part(Value x, const Tensor& output) {
  if (!x->rounds_as_uint8() || x->has_format_of(output)) return x;
  require_type(x.tensor(), {output.type});
  require_type(output, {x->type});
  const float factor = x->scale() * (1 / output.scale());
  const float offset = static_cast<float>(-128 - x->zero_point()) * factor;
  op::Unary rescale = {Function::kIdentity};
  for (int byte = 0; byte < 256; ++byte) {
    const std::int64_t steps =
        detail::whole(std::round(static_cast<float>(byte ^ 128) * factor + offset));
    rescale.table.push_back(detail::saturate<std::int8_t>(steps + output.zero_point()));
  }
  return x.builder().apply_as(output, rescale, {x});
}

Values read_concatenation(Reader reader) {
  const auto* options = reader.find_options<tflite::ConcatenationOptions>();
  if (!activation_of(options).is_none())
    refuse("its fused activation is not supported; make it a layer of its own");
  Values parts = reader.inputs();
  for (Value& part : parts) part = rescaled_part(part, reader.output());
  return joined(reader, concat(parts, options == nullptr ? 0 : options->axis()));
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

/// TFLite Micro writes a raw 0, whatever the zero point.
Values read_zeros(Reader reader) {
  Tensor zeros = reader.stored_output();
  zeros.shape = reader.input()->shape;
  zeros.data = std::string(zeros.bytes(), '\0');
  return {reader.builder().declare(zeros)};
}

}  // namespace

std::vector<TfliteEntry> tflite_moves() {
  using namespace scope;
  return {
      {Kind::BATCH_TO_SPACE_ND, read_batch_to_space, kAny},
      {Kind::BROADCAST_TO, [](Reader r) { return Values{broadcast(r.input(), r.numbers(1))}; },
       kAny},
      {Kind::CONCATENATION, read_concatenation, kAny},
      {Kind::DENSIFY, [](Reader r) { return Values{r.input()}; }, kFree},
      {Kind::DEPTH_TO_SPACE, read_depth_move<tflite::DepthToSpaceOptions, depth_to_space>, kAny},
      {Kind::EXPAND_DIMS, [](Reader r) { return Values{unsqueeze(r.input(), {r.number(1)})}; },
       kFree},
      {Kind::FILL, [](Reader r) { return Values{broadcast(r.input(1), r.numbers(0))}; }, kAny},
      {Kind::MIRROR_PAD, read_mirror_pad, kAny},
      {Kind::PACK, read_pack, kAny},
      {Kind::PAD, read_pad, kNumbers},
      {Kind::PADV2, read_pad, kNumbers},
      {Kind::RESHAPE, read_reshape, kFree},
      {Kind::REVERSE_V2, read_reverse, kAny},
      {Kind::SPACE_TO_BATCH_ND, read_space_to_batch, kNumbers},
      {Kind::SPACE_TO_DEPTH, read_depth_move<tflite::SpaceToDepthOptions, space_to_depth>, kAny},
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

// ONNX's convolutions and pooling. Transposes make them channels-last.
#include <algorithm>

#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

Value channels_last(Value x) {
  if (x->rank() != 3 && x->rank() != 4)
    refuse("only one or two spatial axes are supported; its input is {}", to_string(x->shape));
  return move_axis(x, 1, -1);
}

std::vector<int> per_axis(NodeReader& node, const char* name, std::size_t count, int otherwise) {
  std::vector<int> values =
      node.has(name) ? to_ints(node.integers(name)) : std::vector<int>(count, otherwise);
  if (values.size() != count) refuse("its {} needs {} values; the file is damaged", name, count);
  return values;
}

enum class AutoPad { kNone, kSameUpper, kSameLower, kValid };

AutoPad auto_pad_of(NodeReader& node) {
  if (node.text("auto_pad", "").empty()) return AutoPad::kNone;
  return static_cast<AutoPad>(
      node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}));
}

/// `x` is channels-last.
SlidingWindow window_of(NodeReader& node, Value x, const Shape& sizes) {
  const std::size_t rank = x->rank() - 2;
  const std::vector<int> strides = per_axis(node, "strides", rank, 1);
  const std::vector<int> dilations = per_axis(node, "dilations", rank, 1);
  const std::vector<int> pads = per_axis(node, "pads", 2 * rank, 0);
  const AutoPad mode = auto_pad_of(node);
  SlidingWindow window;
  for (std::size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = i == 0 ? window.rows : window.columns;
    axis.slide = {sizes.at(i), strides[i], dilations[i]};
    if (mode == AutoPad::kNone) {
      axis.slide.padding = pads[i];
      axis.padding_after = pads[rank + i];
    } else if (mode != AutoPad::kValid) {
      axis.pad_same(x->shape[1 + i]);
      if (mode == AutoPad::kSameLower) std::swap(axis.slide.padding, axis.padding_after);
    }
  }
  return window;
}

/// As channels, height, width, and the channels of the other side.
Value kernel_of(NodeReader& node, bool suits) {
  const Value given = channels_last(node.input(1));
  const Shape sizes(given->shape.begin() + 1, given->shape.end() - 1);
  if (!suits || given->rank() != node.input()->rank() || given->size() == 0 ||
      (node.has("kernel_shape") && to_ints(node.integers("kernel_shape")) != sizes)) {
    refuse("its weights {} do not suit its input {}; check the input's shape",
           to_string(node.input(1)->shape), to_string(node.input()->shape));
  }
  return given->rank() == 3 ? unsqueeze(given, {2}) : given;
}

Values read_conv(NodeReader& node) {
  const Value x = channels_last(node.input());
  const Value kernel =
      kernel_of(node, std::int64_t{node.count("group", 1)} * node.input(1).dim(1) == x.dim(-1));
  const SlidingWindow window = window_of(node, x, {kernel.dim(1), kernel.dim(2)});
  return {move_axis(convolve(x, {kernel, node.optional_input(2)}, window), -1, 1)};
}

/// Where the output's length is given or SAME, an odd cell is cropped at the front, but for
/// SAME_UPPER. A longer one grows at the back.
Spread spread_of(NodeReader& node, std::size_t axis, int size) {
  const std::size_t rank = node.input()->rank() - 2;
  const int length = node.input()->shape[2 + axis];
  const int stride = per_axis(node, "strides", rank, 1)[axis];
  const int dilation = per_axis(node, "dilations", rank, 1)[axis];
  const std::vector<int> pads = per_axis(node, "pads", 2 * rank, 0);
  const int whole = size_of({length - 1, stride}) + size_of({size - 1, dilation}) + 1 +
                    per_axis(node, "output_padding", rank, 0)[axis];
  const Shape stated = to_ints(node.integers("output_shape"));
  const AutoPad mode = auto_pad_of(node);
  if (stated.empty() && mode == AutoPad::kNone)
    return {stride, dilation, pads[axis], whole - pads[axis] - pads[rank + axis]};
  if (stated.empty() && mode == AutoPad::kValid) return {stride, dilation, 0, whole};
  if (!stated.empty() && stated.size() < rank)
    refuse("its output_shape needs {} values; the file is damaged", rank);
  const int wanted =
      stated.empty() ? size_of({length, stride}) : stated[stated.size() - rank + axis];
  const int excess = std::max(whole - wanted, 0);
  return {stride, dilation, (excess + (mode == AutoPad::kSameUpper ? 0 : 1)) / 2, wanted};
}

/// The file's weights count by input channel, and then by the output channels of its group.
Values read_transposed_conv(NodeReader& node) {
  const Value x = channels_last(node.input());
  const int groups = node.count("group", 1);
  const Value given = kernel_of(node, node.input(1).dim(0) == x.dim(-1) && x.dim(-1) % groups == 0);
  const Value grouped = reshape(given, {groups, kOpen, given.dim(1), given.dim(2), given.dim(3)});
  const Value kernel = reshape(transpose(grouped, {0, 4, 2, 3, 1}),
                               {kOpen, given.dim(1), given.dim(2), grouped.dim(1)});
  const bool is_picture = x->rank() == 4;
  const Value y = convolve_transposed(
      is_picture ? x : unsqueeze(x, {2}), {kernel, node.optional_input(2)},
      spread_of(node, 0, kernel.dim(1)), is_picture ? spread_of(node, 1, kernel.dim(2)) : Spread{});
  return {move_axis(is_picture ? y : squeeze(y, {2}), -1, 1)};
}

/// The cells after the padding that ceil_mode's last window covers. That must start before them.
int overhang(const WindowAxis& axis, int length) {
  const detail::Slide& slide = axis.slide;
  const int room = slide.padding + length + axis.padding_after - slide.size;
  if (slide.stride < 1) return 0;
  const int last = detail::divide_up(std::max(room, 0), slide.stride) * slide.stride;
  return last < slide.padding + length ? last - room : 0;
}

/// Padding that counts in an average is a Pad of its own.
template <bool Average>
Values read_pool(NodeReader& node) {
  Value x = channels_last(node.input());
  SlidingWindow window = window_of(node, x, per_axis(node, "kernel_shape", x->rank() - 2, 0));
  node.has("storage_order");
  const bool rounds_up = node.flag("ceil_mode") && auto_pad_of(node) == AutoPad::kNone;
  const bool counts_padding = Average && node.flag("count_include_pad");
  op::Pad pad = {std::vector<int>(x->rank()), std::vector<int>(x->rank()), 0};
  for (int i = 1; i + 1 < x->rank(); ++i) {
    WindowAxis& axis = i == 1 ? window.rows : window.columns;
    const int extra = rounds_up ? overhang(axis, x.dim(i)) : 0;
    if (counts_padding) {
      std::swap(pad.before[i], axis.slide.padding);
      std::swap(pad.after[i], axis.padding_after);
    }
    axis.padding_after += extra;
  }
  if (counts_padding) x = node.builder().apply(pad, {x});
  if (!Average && bytes_of(x->type) == 1) node.builder().produce(x.tensor());
  return {move_axis(node.builder().apply(op::Pool{Average, window, {}}, {x}), -1, 1)};
}

}  // namespace

std::vector<OnnxEntry> onnx_windows() {
  return {
      {"AveragePool", read_pool<true>, "1-D and 2-D, without dilation"},
      {"Conv", read_conv, "1-D and 2-D"},
      {"ConvTranspose", read_transposed_conv, "1-D and 2-D"},
      {"MaxPool", read_pool<false>, "1-D and 2-D, without dilation or indices"},
  };
}

}  // namespace kilonet::compiler

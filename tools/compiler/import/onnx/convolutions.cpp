// ONNX's convolutions. Transposes make them channels-last.
#include <algorithm>

#include "import/onnx/windows.hpp"

namespace kilonet::compiler {
namespace {

/// With the channels of the other side last, and at least two spatial axes.
Value kernel_of(NodeReader& node, bool suits) {
  const Value given = move_axis(node.input(1), 1, -1);
  const Shape sizes = permuted(given->shape, axes_between(1, given->rank() - 1));
  if (!suits || sizes.empty() || given->rank() != node.input()->rank() || given->size() == 0 ||
      (node.has("kernel_shape") && to_ints(node.integers("kernel_shape")) != sizes)) {
    refuse("its weights {} do not suit its input {}; check the input's shape",
           to_string(node.input(1)->shape), to_string(node.input()->shape));
  }
  return given->rank() == 3 ? unsqueeze(given, {2}) : given;
}

Weights with_bias(NodeReader& node, Value kernel) {
  return {kernel, node.optional_input(2) ? node.input(2) : trained_bias(kernel, {kernel.dim(0)})};
}

/// A sum of convolutions of pictures, one for each tap of the first spatial axis.
Value convolve_volume(Value x, const Weights& weights, const std::vector<WindowAxis>& axes) {
  const detail::Slide& deep = axes[0].slide;
  const int count = outputs_of(axes[0], x.dim(1));
  x = x.builder().apply(op::Pad{{0, deep.padding, 0, 0, 0}, {0, axes[0].padding_after, 0, 0, 0}, 0},
                        {x});
  const auto term = [&](int tap, std::optional<Value> bias) {
    const Value layers = gather(x, 1, Walk{{count}, {deep.stride}, tap * deep.dilation}.offsets());
    return convolve(reshape(layers, {kOpen, x.dim(2), x.dim(3), x.dim(4)}),
                    {take(weights.values, 1, tap), bias}, {axes[1], axes[2]});
  };
  Value y = term(0, weights.bias);
  for (int tap = 1; tap < deep.size; ++tap) y = y + term(tap, {});
  return reshape(y, {x.dim(0), count, y.dim(1), y.dim(2), y.dim(3)});
}

Values read_conv(NodeReader& node) {
  if (node.input()->rank() > 5) refuse("only up to three spatial axes are supported; replace it");
  const Value x = move_axis(node.input(), 1, -1);
  const Value kernel =
      kernel_of(node, std::int64_t{node.count("group", 1)} * node.input(1).dim(1) == x.dim(-1));
  const Weights weights = with_bias(node, kernel);
  const std::vector<WindowAxis> axes =
      windows_of(node, {kernel->shape.begin() + 1, kernel->shape.end()});
  return {move_axis(
      axes.size() == 3 ? convolve_volume(x, weights, axes) : convolve(x, weights, joined(axes)), -1,
      1)};
}

/// Where the output's length is given or SAME, an odd cell is cropped at the front, but for
/// SAME_UPPER. A longer one grows at the back.
TransposedAxis transposed_axis_of(NodeReader& node, std::size_t axis, int size) {
  const std::size_t rank = node.input()->rank() - 2;
  const int length = node.input()->shape[2 + axis];
  const int stride = per_axis(node, "strides", 1)[axis];
  const int dilation = per_axis(node, "dilations", 1)[axis];
  const std::vector<int> pads = per_axis(node, "pads", 0, 2);
  const int whole = size_of({length - 1, stride}) + size_of({size - 1, dilation}) + 1 +
                    per_axis(node, "output_padding", 0)[axis];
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
  if (node.input()->rank() > 4) refuse("only one or two spatial axes are supported; replace it");
  const Value x = move_axis(node.input(), 1, -1);
  const int groups = node.count("group", 1);
  const Value given = kernel_of(node, node.input(1).dim(0) == x.dim(-1) && x.dim(-1) % groups == 0);
  const Value grouped = reshape(given, {groups, kOpen, given.dim(1), given.dim(2), given.dim(3)});
  const Value kernel = reshape(transpose(grouped, {0, 4, 2, 3, 1}),
                               {kOpen, given.dim(1), given.dim(2), grouped.dim(1)});
  const bool is_picture = x->rank() == 4;
  const Value y = convolve_transposed(
      is_picture ? x : unsqueeze(x, {2}), with_bias(node, kernel),
      transposed_axis_of(node, 0, kernel.dim(1)),
      is_picture ? transposed_axis_of(node, 1, kernel.dim(2)) : TransposedAxis{});
  return {move_axis(is_picture ? y : squeeze(y, {2}), -1, 1)};
}

}  // namespace

std::vector<OnnxEntry> onnx_convolutions() {
  return {{"Conv", read_conv, "1-D to 3-D"},
          {"ConvTranspose", read_transposed_conv, "1-D and 2-D"}};
}

}  // namespace kilonet::compiler

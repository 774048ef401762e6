// ONNX's convolutions, pooling and resizing. Transposes make the first two channels-last.
#include <algorithm>

#include "import/onnx/reader.hpp"
#include "support/text.hpp"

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

/// `x` is channels-last.
SlidingWindow window_of(NodeReader& node, Value x, const Shape& sizes) {
  const std::size_t rank = x->rank() - 2;
  const std::vector<int> strides = per_axis(node, "strides", rank, 1);
  const std::vector<int> dilations = per_axis(node, "dilations", rank, 1);
  const std::vector<int> pads = per_axis(node, "pads", 2 * rank, 0);
  const std::string mode = node.text("auto_pad", "NOTSET");
  SlidingWindow window;
  for (std::size_t i = 0; i < rank; ++i) {
    WindowAxis& axis = i == 0 ? window.rows : window.columns;
    axis.slide = {sizes.at(i), strides[i], dilations[i]};
    if (mode == "NOTSET" || mode.empty()) {
      axis.slide.padding = pads[i];
      axis.padding_after = pads[rank + i];
    } else if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
      axis.pad_same(x->shape[1 + i]);
      if (mode == "SAME_LOWER") std::swap(axis.slide.padding, axis.padding_after);
    } else if (mode != "VALID") {
      refuse("its auto_pad {} is unknown; the file is damaged", literal(mode));
    }
  }
  return window;
}

Values read_conv(NodeReader& node) {
  const Value x = channels_last(node.input());
  const Value given = channels_last(node.input(1));
  const Value kernel = given->rank() == 3 ? unsqueeze(given, {2}) : given;
  const Shape sizes = {kernel.dim(1), kernel.dim(2)};
  node.has("kernel_shape");
  if (to_int(node.integer("group", 1)) * std::int64_t{kernel.dim(3)} != x.dim(-1) ||
      given->rank() != x->rank()) {
    refuse("its weights {} do not suit its input {}; check the input's shape",
           to_string(node.input(1)->shape), to_string(node.input()->shape));
  }
  return {
      move_axis(convolve(x, {kernel, node.optional_input(2)}, window_of(node, x, sizes)), -1, 1)};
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
  const bool rounds_up = node.flag("ceil_mode");
  const bool counts_padding = node.flag("count_include_pad");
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
  return {move_axis(node.builder().apply(op::Pool{Average, window, {}}, {x}), -1, 1)};
}

/// One axis of a Resize.
struct Stretch {
  int from;
  int to;
  float scale;

  float position(const std::string& mode, int index) const {
    const auto at = static_cast<float>(index);
    if (mode == "asymmetric") return at / scale;
    if (mode == "tf_half_pixel_for_nn") return (at + 0.5F) / scale;
    if (mode == "align_corners")
      return to == 1 ? 0 : at * static_cast<float>(from - 1) / static_cast<float>(to - 1);
    if (mode == "pytorch_half_pixel" && to == 1) return 0;
    if (mode == "half_pixel" || mode == "pytorch_half_pixel") return (at + 0.5F) / scale - 0.5F;
    refuse("its coordinate_transformation_mode {} is not supported; use half_pixel", literal(mode));
  }
};

float rounded(const std::string& mode, float position) {
  if (mode == "floor") return std::floor(position);
  if (mode == "ceil") return std::ceil(position);
  if (mode == "round_prefer_floor") return std::ceil(position - 0.5F);
  if (mode == "round_prefer_ceil") return std::floor(position + 0.5F);
  refuse("its nearest_mode {} is unknown; the file is damaged", literal(mode));
}

std::vector<Stretch> stretches_of(NodeReader& node, const Shape& lengths) {
  const std::size_t scales_at = node.opset() < 11 ? 1 : 2;
  const Floats scales =
      node.optional_input(scales_at) ? node.input(scales_at)->floats() : node.numbers("scales");
  const Shape sizes = to_ints(node.integers("", 3));
  if ((sizes.empty() ? scales.size() : sizes.size()) != lengths.size())
    refuse("it needs a scale or a size for each axis; the file is damaged");
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const auto length = static_cast<float>(lengths[i]);
    const float size = sizes.empty() ? length * scales[i] : static_cast<float>(sizes[i]);
    if (!(size >= 1 && size < 1 << 24))
      refuse("it resizes an axis to {}; export the model again", size);
    stretches.push_back(
        {lengths[i], static_cast<int>(size), sizes.empty() ? scales[i] : size / length});
  }
  return stretches;
}

Values read_resize(NodeReader& node) {
  const bool old = node.opset() < 11;
  const std::string method = node.text("mode", "nearest");
  const std::string transform =
      node.text("coordinate_transformation_mode", old ? "asymmetric" : "half_pixel");
  const std::string rounding = node.text("nearest_mode", old ? "floor" : "round_prefer_floor");
  for (const char* for_other_modes : {"cubic_coeff_a", "extrapolation_value", "exclude_outside"})
    node.has(for_other_modes);
  const bool linear = method == "linear" || method == "bilinear";
  if ((!linear && method != "nearest") || node.flag("antialias") ||
      node.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
    refuse(
        "only nearest and linear resizing are supported, without antialias or a kept aspect ratio");
  }
  Value x = node.input();
  Axes axes = node.has("axes") ? to_ints(node.integers("axes")) : axes_between(0, x->rank());
  for (int& axis : axes) axis = resolve_axis(axis, x->rank());
  const std::vector<Stretch> stretches = stretches_of(node, permuted(x->shape, axes));
  for (std::size_t i = axes.size(); i-- > 0;) {
    if (stretches[i].scale == 1) continue;
    // Opset 10 rounds up where it shrinks.
    const std::string rule = old && stretches[i].scale < 1 ? "ceil" : rounding;
    Floats positions;
    for (int index = 0; index < stretches[i].to; ++index) {
      const float position = stretches[i].position(transform, index);
      positions.push_back(linear ? position : rounded(rule, position));
    }
    x = resample(x, axes[i], positions, linear);
  }
  return {x};
}

}  // namespace

std::vector<OnnxEntry> onnx_windows() {
  return {
      {"AveragePool", read_pool<true>, "1-D and 2-D, without dilation"},
      {"Conv", read_conv, "1-D and 2-D"},
      {"MaxPool", read_pool<false>, "1-D and 2-D, without dilation or indices"},
      {"Resize", read_resize, "nearest or linear"},
      {"Upsample", read_resize, "nearest or linear"},
  };
}

}  // namespace kilonet::compiler

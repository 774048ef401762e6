#include "import/onnx/windows.hpp"

#include <algorithm>

namespace kilonet::compiler {

AutoPad auto_pad_of(NodeReader& node) {
  if (node.text("auto_pad", "").empty()) return AutoPad::kNone;
  return static_cast<AutoPad>(
      node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}));
}

std::vector<int> per_axis(NodeReader& node, const char* name, int otherwise, int each) {
  const Value x = node.input();
  if (x->rank() < 3 || x->size() == 0)
    refuse("its input is {}; give it a batch, channels and a spatial axis", to_string(x->shape));
  const auto count = static_cast<std::size_t>(x->rank() - 2) * each;
  std::vector<int> values =
      node.has(name) ? to_ints(node.integers(name)) : std::vector<int>(count, otherwise);
  if (values.size() != count) refuse("its {} needs {} values; the file is damaged", name, count);
  return values;
}

std::vector<WindowAxis> windows_of(NodeReader& node, const Shape& sizes) {
  const std::vector<int> strides = per_axis(node, "strides", 1);
  const std::vector<int> dilations = per_axis(node, "dilations", 1);
  const std::vector<int> pads = per_axis(node, "pads", 0, 2);
  const AutoPad mode = auto_pad_of(node);
  std::vector<WindowAxis> axes(strides.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    WindowAxis& axis = axes[i];
    axis.slide = {sizes.at(i), strides[i], dilations[i]};
    if (strides[i] < 1 || size_of({sizes[i], dilations[i]}) < 1 ||
        std::min(pads[i], pads[axes.size() + i]) < 0) {
      refuse(
          "its kernel, stride or dilation is under 1, or its padding under 0; export the model "
          "again");
    }
    if (mode == AutoPad::kNone) {
      axis.slide.padding = pads[i];
      axis.padding_after = pads[axes.size() + i];
    } else if (mode != AutoPad::kValid) {
      axis.pad_same(node.input()->shape[2 + i]);
      if (mode == AutoPad::kSameLower) std::swap(axis.slide.padding, axis.padding_after);
    }
  }
  return axes;
}

int outputs_of(const WindowAxis& axis, int length) {
  const int room = axis.slide.padding + length + axis.padding_after - axis.slide.span();
  if (room < 0)
    refuse("its window of {} exceeds the input's {}; use a longer input", axis.slide.span(),
           length);
  return room / axis.slide.stride + 1;
}

}  // namespace kilonet::compiler

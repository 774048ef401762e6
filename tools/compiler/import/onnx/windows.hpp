// The attributes that ONNX's convolutions and pools share. Their inputs are batch, channels, and
// then the spatial axes.
#pragma once

#include "import/onnx/reader.hpp"

namespace kilonet::compiler {

enum class AutoPad { kNone, kSameUpper, kSameLower, kValid };

AutoPad auto_pad_of(NodeReader& node);

/// An attribute with `each` values for each spatial axis.
std::vector<int> per_axis(NodeReader& node, const char* name, int otherwise, int each = 1);

/// One for each spatial axis, whose windows have these sizes.
std::vector<WindowAxis> windows_of(NodeReader& node, const Shape& sizes);

/// Of one or two axes.
inline SlidingWindow joined(const std::vector<WindowAxis>& axes) {
  return {axes.at(0), axes.size() > 1 ? axes[1] : WindowAxis{}};
}

/// The number of windows.
int outputs_of(const WindowAxis& axis, int length);

}  // namespace kilonet::compiler

// A layer as the application's kernels see it. docs/accelerators.md has the formulas.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/tensor_ref.hpp"
#include "kilonet/numeric/rescale.hpp"
#include "kilonet/tensor/views.hpp"
#include "kilonet/tensor/window.hpp"

namespace kilonet {

enum class Operator : std::uint8_t {
  kConv2D,
  kDepthwiseConv2D,
  kDense,
  kAveragePool2D,
  kMaxPool2D,
  kAdd,
  kCustom,
};

/// A window along one axis: size, stride, dilation, and the padding before the input.
using WindowSlide = detail::Slide;

/// Until it runs, only its weights and its bias have data.
struct OpenLayer {
  Operator kind = Operator::kCustom;
  /// As `kilonet inspect` shows them.
  int index = 0;
  const char* name = "";
  /// Pictures are height, width, channels. After a picture come the weights and the bias, or the
  /// other picture of a sum. A custom operator's tensors are as its file has them.
  Span<const TensorRef> inputs = {};
  Span<const TensorRef> outputs = {};
  WindowSlide rows = {};
  WindowSlide columns = {};
  /// The fused activation, in raw values.
  Bounds<float> bounds = {};
  /// In int8, from sums to the output, for each channel. An Add has three: for each input, and for
  /// their sum.
  Span<const Multiplier> multipliers = {};
  /// Of a custom operator: its name, and its options as the file has them.
  const char* custom_name = "";
  Span<const Byte> options = {};

  constexpr const TensorRef& input(std::size_t which = 0) const noexcept { return inputs[which]; }
  constexpr const TensorRef& output(std::size_t which = 0) const noexcept { return outputs[which]; }

  constexpr bool has_weights() const noexcept { return kind <= Operator::kDense; }
  /// Their axes are output channels, height, width and input channels, however they are stored.
  constexpr const TensorRef& weights() const noexcept { return inputs[1]; }
  constexpr const TensorRef& bias() const noexcept { return inputs[2]; }

  constexpr bool is_custom(const char* wanted) const noexcept {
    int same = 0;
    while (wanted[same] != '\0' && wanted[same] == custom_name[same]) ++same;
    return kind == Operator::kCustom && wanted[same] == custom_name[same];
  }
};

}  // namespace kilonet

#include "kernels/cpp_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "graph/traits.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

std::string to_cpp(const detail::Slide& slide) {
  constexpr int kDefaults[] = {0, 1, 0, 1};
  std::vector<int> arguments = {slide.size, slide.stride, slide.padding, slide.dilation};
  while (arguments.size() > 1 && arguments.back() == kDefaults[arguments.size() - 1]) {
    arguments.pop_back();
  }
  return fmt::format("Axis<{}>", to_cpp(arguments));
}

std::string to_cpp(ElementType type) {
  constexpr const char* kFormats[] = {"Float32", "Int8", "Uint8", "Int16", "Int32", "Int64"};
  return kFormats[static_cast<int>(type)];
}

std::string format_type(const Tensor& tensor) {
  if (!tensor.is_q()) return to_cpp(tensor.type);
  return fmt::format("Q<std::{}_t, {}>", name_of(tensor.type), tensor.fraction_bits());
}

std::string weights_type(const Operands& operands) {
  const Tensor& weights = operands.input(1);
  const bool differ = is_one_of<op::Recurrent>(operands.node.operation) &&
                      !weights.has_format_of(operands.input(3));
  if (weights.is_q() && (weights.scaling.scales.size() > 1 || differ || operands.graph.updatable)) {
    return fmt::format("PerChannelQ<std::{}_t>", name_of(weights.type));
  }
  return format_type(weights);
}

std::string tensor_type(const Tensor& format, const Shape& shape) {
  return fmt::format("Tensor<{}{}{}>", format_type(format), shape.empty() ? "" : ", ",
                     to_cpp(shape));
}

std::string to_cpp(Function function) {
  return fmt::format("function::{}", name_of(op::Unary{function}));
}

std::string to_cpp(const std::vector<int>& values) {
  return fmt::to_string(fmt::join(values, ", "));
}

std::string to_cpp(const SlidingWindow& window) {
  const std::string rows = to_cpp(window.rows.slide);
  const std::string columns = to_cpp(window.columns.slide);
  return fmt::format("Window<{}>", rows == columns ? rows : rows + ", " + columns);
}

std::string to_cpp(float value) {
  if (std::isnan(value)) refuse("one of its parameters is NaN; export the model again");
  const std::string digits = fmt::to_string(std::clamp(value, -FLT_MAX, FLT_MAX));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

}  // namespace kilonet::compiler

#include "schedule/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "support/refusal.hpp"

namespace kilonet::compiler {

std::string spell(const detail::Slide& slide) {
  constexpr int kDefaults[] = {0, 1, 0, 1};
  std::vector<int> arguments = {slide.size, slide.stride, slide.padding, slide.dilation};
  while (arguments.size() > 1 && arguments.back() == kDefaults[arguments.size() - 1]) {
    arguments.pop_back();
  }
  return fmt::format("Axis<{}>", spell(arguments));
}

std::string spell(ElementType type) {
  constexpr const char* kFormats[] = {"Float32", "Int8", "Uint8", "Int16", "Int32", "Int64"};
  return kFormats[static_cast<int>(type)];
}

std::string spell_format(const Tensor& tensor) {
  if (!tensor.is_q()) return spell(tensor.type);
  return fmt::format("Q<std::{}_t, {}>", name_of(tensor.type), tensor.fraction_bits());
}

std::string spell_weights(const Operands& operands) {
  const Tensor& weights = operands.input(1);
  const bool differ = is_one_of<op::Recurrent>(operands.node.operation) &&
                      !weights.has_format_of(operands.input(3));
  if (weights.is_q() && (weights.scaling.scales.size() > 1 || differ || operands.graph.updatable)) {
    return fmt::format("PerChannelQ<std::{}_t>", name_of(weights.type));
  }
  return spell_format(weights);
}

std::string spell_tensor(const Tensor& format, const Shape& shape) {
  return fmt::format("Tensor<{}{}{}>", spell_format(format), shape.empty() ? "" : ", ",
                     spell(shape));
}

std::string spell(Function function) {
  constexpr const char* kNames[] = {
      "Identity",  "Clamp", "LeakyRelu", "Threshold", "Logistic", "Tanh",     "HardSigmoid",
      "HardSwish", "Silu",  "Elu",       "Gelu",      "GeluTanh", "Softplus", "Softsign",
      "Exp",       "Abs",   "Erf",       "Log",       "Sqrt",     "Sin",      "Cos",
      "Atan",      "Floor", "Ceil",      "Round",     "Power"};
  static_assert(std::size(kNames) == static_cast<int>(Function::kPower) + 1);
  return std::string("function::") + kNames[static_cast<int>(function)];
}

std::string spell(const std::vector<int>& values) {
  return fmt::to_string(fmt::join(values, ", "));
}

std::string spell(const SlidingWindow& window) {
  const std::string rows = spell(window.rows.slide);
  const std::string columns = spell(window.columns.slide);
  return fmt::format("Window<{}>", rows == columns ? rows : rows + ", " + columns);
}

std::string spell(float value) {
  if (std::isnan(value)) refuse("one of its parameters is NaN; export the model again");
  const std::string digits = fmt::to_string(std::clamp(value, -FLT_MAX, FLT_MAX));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

}  // namespace kilonet::compiler

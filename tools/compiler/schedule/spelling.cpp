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
  constexpr const char* kFormats[] = {"Float32", "Int8", "Uint8", "Int16", "Int32"};
  return kFormats[static_cast<int>(type)];
}

std::string spell_format(const Tensor& tensor) {
  if (tensor.is_index())
    refuse("{} is not supported at run time; export the model in float32 or int8",
           name_of(tensor.type));
  if (!tensor.is_q()) return spell(tensor.type);
  if (tensor.scaling.scales.size() > 1)
    return fmt::format("PerChannelQ<std::{}_t>", name_of(tensor.type));
  return fmt::format("Q<std::{}_t, {}>", name_of(tensor.type), tensor.fraction_bits());
}

std::string spell_tensor(const Tensor& format, const Shape& shape) {
  return fmt::format("Tensor<{}{}{}>", spell_format(format), shape.empty() ? "" : ", ",
                     spell(shape));
}

std::string spell(Function function) {
  constexpr const char* kNames[] = {"Identity", "Clamp",       "LeakyRelu", "Threshold", "Logistic",
                                    "Tanh",     "HardSigmoid", "HardSwish", "Silu",      "Elu",
                                    "Gelu",     "GeluTanh",    "Softplus",  "Softsign",  "Exp",
                                    "Abs",      "Erf",         "Log",       "Sqrt",      "Power"};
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

std::string spell(Bounds<std::int32_t> bounds) {
  return fmt::format("{{{}, {}}}", bounds.low, bounds.high);
}

std::string spell(Activation bounds) {
  if (bounds.is_none()) return "{}";
  return fmt::format("{{{}{}}}", spell(bounds.low),
                     bounds.high == INFINITY ? "" : ", " + spell(bounds.high));
}

std::string spell(Multiplier multiplier) {
  return fmt::format("{{{}, {}}}", multiplier.mantissa, multiplier.exponent);
}

std::string spell(Rescale rescale) {
  return fmt::format("{{{}, {}}}", spell(rescale.multiplier), rescale.zero_point);
}

Field table_field(const std::string& name, const std::vector<std::int32_t>& table) {
  std::vector<std::string> values;
  values.reserve(table.size());
  for (const std::int32_t value : table) values.push_back(std::to_string(value));
  return {name, values};
}

std::string spell(float value) {
  if (std::isnan(value)) refuse("one of its parameters is NaN; export the model again");
  const std::string digits = fmt::to_string(std::clamp(value, -FLT_MAX, FLT_MAX));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

}  // namespace kilonet::compiler

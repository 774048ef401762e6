#include "schedule/spelling.hpp"

#include <fmt/format.h>

#include <vector>

namespace kilonet::compiler {
namespace {

std::string spell_axis(const detail::Slide& slide) {
  constexpr int kDefaults[] = {0, 1, 0, 1};
  std::vector<int> arguments = {slide.size, slide.stride, slide.padding, slide.dilation};
  while (arguments.size() > 1 && arguments.back() == kDefaults[arguments.size() - 1]) {
    arguments.pop_back();
  }
  return fmt::format("Axis<{}>", fmt::join(arguments, ", "));
}

}  // namespace

std::string spell_tensor(ElementType type, const Shape& shape) {
  const char* const format = type == ElementType::kFloat32 ? "Float32"
                             : type == ElementType::kUint8 ? "Uint8"
                                                           : "Int8";
  return fmt::format("Tensor<{}{}{}>", format, shape.empty() ? "" : ", ", fmt::join(shape, ", "));
}

std::string spell(const SlidingWindow& window) {
  const std::string rows = spell_axis(window.rows.slide);
  const std::string columns = spell_axis(window.columns.slide);
  return fmt::format("Window<{}>", rows == columns ? rows : rows + ", " + columns);
}

std::string spell(Bounds<std::int8_t> bounds) {
  return fmt::format("{{{}, {}}}", int{bounds.low}, int{bounds.high});
}

std::string spell(Multiplier multiplier) {
  return fmt::format("{{{}, {}}}", multiplier.mantissa, multiplier.exponent);
}

std::string spell(Rescale rescale) {
  return fmt::format("{{{}, {}}}", spell(rescale.multiplier), rescale.zero_point);
}

std::string spell(float value) {
  const std::string digits = fmt::to_string(value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

}  // namespace kilonet::compiler

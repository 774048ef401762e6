// The library's types and values as C++ text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schedule/layer.hpp"

namespace kilonet::compiler {

/// The format of this storage whose scale is data, as "Int8".
std::string spell(ElementType type);
/// As "Int8" or "Q<std::int16_t, 12>".
std::string spell_format(const Tensor& tensor);

/// Of a layer's matrices together. Q counts that may differ or change are data.
std::string spell_weights(const Operands& operands);
/// As "Tensor<Int8, 25, 5, 64>".
std::string spell_tensor(const Tensor& format, const Shape& shape);

/// As "Axis<3, 2>" and "Window<Axis<3, 2>, Axis<1>>", without the arguments that have their
/// default.
std::string spell(const detail::Slide& slide);
std::string spell(const SlidingWindow& window);

/// As "function::Tanh".
std::string spell(Function function);

/// As "1, 2, 3".
std::string spell(const std::vector<int>& values);

/// The shortest literal that reads back as the same float. An infinity becomes the largest float.
std::string spell(float value);

}  // namespace kilonet::compiler

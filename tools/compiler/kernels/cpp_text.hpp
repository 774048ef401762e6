// The library's types and values as C++ text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/layer.hpp"

namespace kilonet::compiler {

/// The format of this storage whose scale is data, as "Int8".
std::string to_cpp(ElementType type);
/// As "Int8" or "Q<std::int16_t, 12>".
std::string format_type(const Tensor& tensor);

/// Of a layer's matrices together. Q counts that may differ or change are data.
std::string weights_type(const Operands& operands);
/// As "Tensor<Int8, 25, 5, 64>".
std::string tensor_type(const Tensor& format, const Shape& shape);

/// As "Axis<3, 2>" and "Window<Axis<3, 2>, Axis<1>>", without the arguments that have their
/// default.
std::string to_cpp(const detail::Slide& slide);
std::string to_cpp(const SlidingWindow& window);

/// As "function::Tanh".
std::string to_cpp(Function function);

/// As "1, 2, 3".
std::string to_cpp(const std::vector<int>& values);

/// The shortest literal that reads back as the same float. An infinity becomes the largest float.
std::string to_cpp(float value);

}  // namespace kilonet::compiler

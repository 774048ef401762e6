// The library's types and values as C++ text.
#pragma once

#include <cstdint>
#include <string>

#include "graph/graph.hpp"
#include "kilonet/numeric/rescale.hpp"

namespace kilonet::compiler {

/// As "Tensor<Int8, 25, 5, 64>".
std::string spell_tensor(ElementType type, const Shape& shape);

/// As "Window<Axis<3, 2>, Axis<1>>", without the arguments that have their default.
std::string spell(const SlidingWindow& window);

std::string spell(Bounds<std::int8_t> bounds);
std::string spell(Multiplier multiplier);
std::string spell(Rescale rescale);

/// The shortest literal that reads back as the same float.
std::string spell(float value);

}  // namespace kilonet::compiler

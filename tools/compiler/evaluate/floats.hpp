#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// The values of each output of a float layer.
std::vector<Floats> compute_floats(const Operands& operands);

/// From the C++ library's functions, in double.
float value_of(const op::Unary& unary, float input);
float value_of(op::Binary::Kind kind, float a, float b);

}  // namespace kilonet::compiler

#pragma once

#include <string>

#include "builder/builder.hpp"

namespace kilonet::compiler {

/// As in NumPy, with "...", diagonals, axes of size 1 that repeat, and the implicit result. The
/// operands meet from left to right. A constant one that shares only summed axes gives a Dense.
Value einsum(const std::string& equation, const Values& operands);

}  // namespace kilonet::compiler

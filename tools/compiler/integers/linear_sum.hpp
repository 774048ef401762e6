#pragma once

#include <cstdint>
#include <optional>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// (a * a_factor + b * b_factor + offset) >> shift, for a node's inputs a and b.
struct LinearSum {
  std::int32_t a_factor;
  std::int32_t b_factor;
  std::int32_t offset;
  int shift;
};

/// The form that gives the bytes of an affine int8 Add or Sub for every pair of values, if there is
/// one near the real factors. Its three roundings are then idle.
std::optional<LinearSum> linear_sum(const op::Binary& binary, const Operands& operands);

}  // namespace kilonet::compiler

// The tables of layers. For a model that came quantised they give TFLite Micro's results.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "kilonet/numeric/rescale.hpp"

namespace kilonet::compiler {

/// The 256 results for kilonet::Lookup, by the input's byte.
std::vector<std::int32_t> lookup_table(const op::Unary& unary, const Operands& operands);
/// For kilonet::Interpolate.
struct Pieces {
  int zoom;
  std::vector<std::int32_t> knots;
};
Pieces pieces_of(const op::Unary& unary, const Operands& operands);

/// For kilonet::Softmax: in Int8 the 256 exponentials, and in Int16 the way to its own table.
std::vector<std::int32_t> softmax_table(float beta, const Tensor& input, const Tensor& output);
Multiplier softmax_multiplier(float beta, const Tensor& input, const Tensor& output);

}  // namespace kilonet::compiler

// The tables of the layers that are functions of one 8-bit value, with TFLite Micro's results.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// The 256 results for kilonet::Lookup, by the input's byte.
std::vector<std::int32_t> lookup_table(const op::Unary& unary, const Tensor& input,
                                       const Tensor& output);

/// The 256 exponentials for kilonet::Softmax.
std::vector<std::int32_t> softmax_table(float beta, const Tensor& input, const Tensor& output);

}  // namespace kilonet::compiler

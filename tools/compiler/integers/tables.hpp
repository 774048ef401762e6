// The tables of layers. For a model that came quantised they give TFLite Micro's results.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "kilonet/numeric/rescale.hpp"

namespace kilonet::compiler {

/// For the kernels that write this format whatever the file says, so that another would be misread.
void require_output(const Tensor& output, int steps_per_unit, int zero_point);

/// The 256 results for kilonet::Lookup, by the input's byte.
std::vector<std::int32_t> lookup_table(const op::Unary& unary, const Operands& operands);
/// For kilonet::Interpolate.
struct Pieces {
  int zoom;
  std::vector<std::int32_t> knots;
};
Pieces pieces_of(const op::Unary& unary, const Operands& operands);
/// For kilonet::InterpolateByOctaves, if the function is steepest at 0. Else empty.
std::vector<std::int32_t> octave_knots(const op::Unary& unary, const Operands& operands);

/// The raw results of a layer that Kilonet quantised, if one of these three computes it.
using RawFunction = std::function<std::int32_t(std::int32_t)>;
RawFunction table_of(const op::Unary& unary, const Operands& operands);

/// For kilonet::Softmax: in Int8 the 256 exponentials, and in Int16 the way to its own table.
std::vector<std::int32_t> softmax_table(float beta, const Tensor& input, const Tensor& output);
Multiplier softmax_multiplier(float beta, const Tensor& input, const Tensor& output);

/// The constants of kilonet::LogSoftmax, and of kilonet::Squash.
std::pair<Multiplier, int> log_softmax_argument(const Tensor& input, const Tensor& output);
std::pair<int, int> squash_factor(Function function, const Tensor& input, const Tensor& output);

}  // namespace kilonet::compiler

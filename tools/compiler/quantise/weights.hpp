#pragma once

#include "quantise/format.hpp"
#include "quantise/moments.hpp"

namespace kilonet::compiler {

struct RoundedMatrix {
  /// With a scale for each channel.
  Tensor weights;
  /// In steps of each channel's sum.
  Tensor bias;
};

/// The node's other tensors have their formats. With `moments`, the rounding keeps the error of the
/// sums least, and the bias takes back their mean error.
RoundedMatrix round_matrix(const Operands& operands, const WeightMatrix& matrix, Numbers numbers,
                           const Moments* moments);

}  // namespace kilonet::compiler

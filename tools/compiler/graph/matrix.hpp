// The weights of a layer as a matrix, with a row for each output channel.
#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// A Dense or a convolution has one. A recurrent layer has one for its input, and one for its
/// hidden state.
struct WeightMatrix {
  /// What it multiplies.
  TensorId values;
  /// Of the weights among the node's inputs. The bias comes next, if there is one.
  std::size_t index;
  int channels;
  int depth;
  /// Whether the weights are stored with the channels last.
  bool transposed;

  /// For each element of the matrix, its place among the stored weights.
  std::vector<int> places() const;
};

std::vector<WeightMatrix> matrices_of(const Operands& operands);

/// The real weights row after row, and the real bias or zeros. For integers the same, but raw.
Floats real_weights(const Operands& operands, const WeightMatrix& matrix);
Floats real_bias(const Operands& operands, const WeightMatrix& matrix);
Integers raw_weights(const Operands& operands, const WeightMatrix& matrix);
Integers raw_bias(const Operands& operands, const WeightMatrix& matrix);

}  // namespace kilonet::compiler

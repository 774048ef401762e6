// One step of a GRU or an LSTM, as found among separate float operators.
#pragma once

#include <optional>
#include <vector>

#include "passes/wiring.hpp"

namespace kilonet::compiler {

/// The product of `values` and a block of a Dense's weights, from this row and column on.
struct Term {
  TensorId values;
  TensorId weights;
  int row;
  int column;
};

/// For each unit, a bias and some products.
struct GateSum {
  std::vector<Term> terms;
  Floats bias;
  bool is_negated = false;
};

/// An exporter drops what a zero state makes idle, so a first step may lack sums and states.
struct DecomposedCell {
  op::Recurrent layer;
  /// An LSTM's in our order. Of a GRU: update, reset, the candidate, and what the reset gate
  /// scales.
  std::optional<GateSum> sums[4];
  TensorId hidden;
  TensorId memory = 0;
  /// What the step starts from: a GRU's hidden state, or an LSTM's memory.
  std::optional<TensorId> carried = {};
};

/// The ways in which a node can be the last operator of a step.
std::vector<DecomposedCell> cells_ending_in(const Node& node, const Wiring& wiring);

}  // namespace kilonet::compiler

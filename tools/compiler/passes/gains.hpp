// Finds a gain and an offset for each channel, and moves them into a layer's weights.
#pragma once

#include <optional>

#include "graph/matrix.hpp"

namespace kilonet::compiler {

/// gain * x + offset. A channel takes the entries at its index modulo their count.
struct Gains {
  Floats gains;
  /// Empty for none.
  Floats offsets = {};
};

/// Whether a positive gain before these bounds is the same gain after them.
inline bool passes_a_gain(Activation bounds) {
  return (bounds.low == 0 || bounds.low == -INFINITY) &&
         (bounds.high == 0 || bounds.high == INFINITY);
}

/// A float node that is gain * x + offset, before its activation, since its other operand is
/// constant. Its output has the shape of `x`.
struct ConstantArithmetic {
  TensorId x;
  TensorId constant;
  op::Binary::Kind kind;
  bool is_constant_first;

  bool adds() const { return kind == op::Binary::Kind::kAdd || kind == op::Binary::Kind::kSub; }
  /// An entry for each of these values of the constant. None unless all are finite.
  std::optional<Gains> gains_for(const Floats& values) const;
};

std::optional<ConstantArithmetic> arithmetic_of(const Operands& operands);

/// Lets the node pass `x` on as it is.
void bypass(Node& node, const Graph& graph, TensorId x);

/// New values for a node's first matrix, in their stored order, and for its bias.
struct ScaledWeights {
  Floats weights;
  /// Empty for a bias that stays as it is, or absent.
  Floats bias;
};

// These compute the bias in `Sum`, which is float or double.

/// With these, the layer gives this function of what it gave, before its activation.
template <typename Sum>
ScaledWeights with_scaled_outputs(const Operands& operands, const Gains& by);
/// With these, it gives for x what it gave for this function of x. Padding gets no offset.
template <typename Sum>
ScaledWeights with_scaled_inputs(const Operands& operands, const Gains& by);

// Other nodes may share the old tensors, so the node gets new ones.

void set_weights(Graph& graph, Node& node, const ScaledWeights& scaled);
void set_bias(Graph& graph, Node& node, const Floats& bias);

/// The channel of the input that an element of a node's first matrix multiplies.
int input_channel_of(const Operands& operands, const WeightMatrix& matrix, int element);

}  // namespace kilonet::compiler

// Moves a gain and an offset for each channel into a layer's weights.
#pragma once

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

/// The layer then gives this function of what it gave, before its activation.
void scale_outputs(Graph& graph, Node& node, const Gains& by);
/// The layer then gives for x what it gave for this function of x. Padding gets no offset.
void scale_inputs(Graph& graph, Node& node, const Gains& by);

/// The channel of the input that an element of a node's first matrix multiplies.
int input_channel_of(const Operands& operands, const WeightMatrix& matrix, int element);

}  // namespace kilonet::compiler

// Moves a gain for each channel from the layers that read some tensors to those that write them.
// The model's outputs stay as they are, but for float rounding.
#pragma once

#include "quantise/format.hpp"
#include "quantise/observe.hpp"

namespace kilonet::compiler {

/// Evens out the channels of values, or the columns of weights, as far as `format` is short of bits
/// for each.
[[nodiscard]] Graph equalised(Graph graph, const Observations& seen, Format format);

/// Where the channels of a layer's input differ so much that its 8-bit weights could not make up
/// for it, as sensors in their own units do, a Mul before the layer evens them out.
[[nodiscard]] Graph with_even_inputs(Graph graph, const Observations& seen);

/// Brings values to the ranges that 8-bit Q formats have.
[[nodiscard]] Graph aligned_to_powers_of_two(Graph graph, const Observations& seen);

/// Gives tensors a gain of 2^shift where it can. Of those that share a gain, the least shift
/// counts.
[[nodiscard]] Graph shifted(Graph graph, const std::map<TensorId, int>& shifts);

}  // namespace kilonet::compiler

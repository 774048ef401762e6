// The layers with weights, in the terms that frameworks use. Integer weights may have a scale for
// each output channel, and int8 ones a zero point.
#pragma once

#include <optional>

#include "builder/moves.hpp"

namespace kilonet::compiler {

struct Weights {
  Value values;
  std::optional<Value> bias;
};

/// Applies a Dense, a Conv or a Depthwise. A picture of one row slides as a sequence.
Value apply_weighted(Operation operation, Value x, const Weights& weights);

/// The weights are [channels, height, width, input channels of a group].
Value convolve(Value x, const Weights& weights, const SlidingWindow& window,
               Activation activation = {});

/// One axis of a transposed convolution. Tap t of input i adds to output i * stride +
/// t * dilation - crop, for the `length` outputs from 0 on.
struct TransposedAxis {
  int stride = 1;
  int dilation = 1;
  int crop = 0;
  int length = 1;
};

/// For a picture, with weights as for convolve().
Value convolve_transposed(Value x, const Weights& weights, TransposedAxis rows,
                          TransposedAxis columns, Activation activation = {});

}  // namespace kilonet::compiler

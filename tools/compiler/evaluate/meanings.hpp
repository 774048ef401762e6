// Which elements of a tensor mean the same thing: those of one channel of the layer that made them.
#pragma once

#include <vector>

#include "evaluate/labels.hpp"

namespace kilonet::compiler {

struct Meaning {
  /// The tensor that this is a channel of.
  TensorId tensor;
  /// Whether it comes from a softmax or a sigmoid.
  bool is_probability;
};

struct Meanings {
  std::vector<Meaning> all;
  /// For each tensor that was asked for, the index in `all` of each element.
  std::vector<Labels> labels;
};

/// A convolution or a recurrent layer has its channels last. For an input, a Dense or a reduction
/// the graph does not tell, as they may be first too.
enum class ChannelAxis { kLast, kFirst };

Meanings meanings_of(const Graph& graph, const std::vector<TensorId>& tensors,
                     ChannelAxis axis = ChannelAxis::kLast);

}  // namespace kilonet::compiler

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

Meanings meanings_of(const Graph& graph, const std::vector<TensorId>& tensors);

}  // namespace kilonet::compiler

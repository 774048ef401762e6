// What a head that has learnt computes may no longer fit the integer formats of its file.
#pragma once

#include <vector>

#include "data/samples.hpp"
#include "export/learnt.hpp"

namespace kilonet::compiler {

struct WiderFormat {
  /// A tensor that has the old format. All that share it change together.
  Tensor old;
  Scaling scaling;
  /// If so it cannot change.
  bool is_shared_with_body;
};

/// The whole model in float, as a trainer that has loaded `tensors` computes it.
Graph with_learnt(const Graph& graph, const std::vector<LearntTensor>& tensors);

/// For the tensors of the head whose values on the samples lie beyond their range.
std::vector<WiderFormat> wider_formats(const Graph& graph, const Graph& learnt,
                                       const Samples& samples);

}  // namespace kilonet::compiler

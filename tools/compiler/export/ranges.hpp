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
};

/// The real values that an integer tensor holds.
Activation range_of(const Tensor& tensor);
/// Of 8 or 16 bits, for the range and 0.
Scaling scaling_for(Activation range, ElementType type);

/// The whole model in float, as a trainer that has loaded `tensors` computes it. `parameters` are
/// those of its head.
Graph with_learnt(const Graph& graph, const Parameters& parameters,
                  const std::vector<LearntTensor>& tensors);

/// Whether the head computes any integers.
bool has_ranges(const Graph& graph);

/// For the tensors of the head whose values on the samples lie beyond their range. Refuses a range
/// that cannot grow.
std::vector<WiderFormat> wider_formats(const Graph& graph, const Graph& learnt,
                                       const Samples& samples);

}  // namespace kilonet::compiler

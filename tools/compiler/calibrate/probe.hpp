// Estimates the noise of a quantised graph in float, with no need to build its code.
#pragma once

#include <vector>

#include "data/samples.hpp"
#include "graph/graph.hpp"

namespace kilonet::compiler {

/// A few samples and the float model's outputs for them.
class Probe {
 public:
  /// A model with state gets the first runs, and any other runs from all through the file.
  Probe(const Graph& graph, const Samples& samples);

  /// As a share of each output's power, summed over the outputs.
  double noise_of(const Graph& quantised) const;

 private:
  std::vector<Sample> samples_;
  std::vector<std::vector<Floats>> outputs_;
};

}  // namespace kilonet::compiler

#pragma once

#include <map>

#include "calibrate/ranges.hpp"

namespace kilonet::compiler {

struct Quantised {
  Graph graph;
  /// The float model, with the same nodes and the same tensors for their results.
  Graph reference;
};

/// Gives a float graph integer formats.
class Quantiser {
 public:
  /// Equalises the graph for `format`, and learns its values from the samples. Only with
  /// `for_narrow_weights` can it then round weights to 8 bits.
  Quantiser(const Graph& graph, const Samples& samples, Format format, bool for_narrow_weights);

  const Graph& graph() const { return graph_; }
  Quantised quantise(const Mix& mix) const;

 private:
  Graph graph_;
  Observations seen_;
  std::map<TensorId, Demand> demands_;
};

}  // namespace kilonet::compiler

#pragma once

#include <map>
#include <vector>

#include "calibrate/ranges.hpp"

namespace kilonet::compiler {

struct Quantised {
  Graph graph;
  /// The float model, with the same nodes and the same tensors for their results.
  Graph reference;
  Mix mix = {};
  /// The fraction bits of its values in Q format, in the order of their first use.
  std::vector<int> q_counts = {};
};

/// Gives a float graph integer formats.
class Quantiser {
 public:
  /// Equalises the graph for `format`, and learns its values from the samples. Only with
  /// `for_narrow_weights` can it then round weights to 8 bits.
  Quantiser(const Graph& graph, const Samples& samples, Format format, bool for_narrow_weights);

  /// From here on, values get the `q_counts` of another model of the same shape, or are refused.
  void adopt(const std::vector<int>& q_counts, const Mix& mix, const Samples& samples);

  const Graph& graph() const { return graph_; }
  Quantised quantise(const Mix& mix) const;

 private:
  Graph graph_;
  bool for_narrow_weights_;
  std::vector<int> adopted_;
  Observations seen_;
  std::map<TensorId, Demand> demands_;
};

}  // namespace kilonet::compiler

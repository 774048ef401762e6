// Decides what kind of numbers each tensor holds, and where they are converted.
#pragma once

#include <map>

#include "graph/traits.hpp"
#include "quantise/format.hpp"

namespace kilonet::compiler {

struct Assignment {
  /// Still in float. An Identity stands for each conversion, and each constant value has one
  /// reader.
  Graph graph;
  /// Of all tensors but weights and biases.
  std::map<TensorId, Numbers> numbers;
  /// For a new tensor, the one whose values it has.
  std::map<TensorId, TensorId> origins;

  TensorId origin_of(TensorId id) const { return origins.count(id) != 0 ? origins.at(id) : id; }
};

Assignment assign_numbers(const Graph& graph, const Mix& mix);

}  // namespace kilonet::compiler

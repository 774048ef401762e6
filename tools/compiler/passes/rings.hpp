#pragma once

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// What a layer wants of the past of a tensor that comes a step at a time.
struct RingWindow {
  /// The steps that the ring holds, the latest included.
  int length;
  /// The oldest, and each `stride`th after it, up to `steps`.
  int stride;
  int steps;
  /// The runs in which it reads.
  Cadence cadence;
};

/// Appends the nodes that keep the steps of `id` in a ring, and that bring them back along `axis`.
/// At first the ring is full of real zeros.
TensorId add_ring(Graph& graph, const SourceLayer& reader, TensorId id, int axis,
                  const RingWindow& window);

}  // namespace kilonet::compiler

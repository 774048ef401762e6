#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

struct StreamOptions {
  /// Of the inputs, or -1 to find it.
  int time_axis = -1;
  /// As --reset-every.
  int reset_period = 0;
  /// Whether the window's length only stands in for one that the file leaves open.
  bool length_is_open = false;
  /// Whether it may start afresh with each window, where an output depends on the window's start.
  bool may_reset = false;
  /// The axis whose length is open, or -1.
  int open_axis = -1;
};

struct Streamed {
  Graph graph;
  /// The steps of a whole window.
  int steps = 1;
  int time_axis = 1;
  /// Whether it has ring buffers or skips runs. Then it cannot be evaluated or quantised any more.
  bool waits = false;
  /// The runs after which it must start afresh, or 0 for never.
  int reset_period = 0;
};

/// An input of one flat row, which a Reshape alone reads, takes the axes that this gives it.
[[nodiscard]] Graph with_shaped_inputs(Graph graph);

/// Each run takes one time step. Recurrent layers carry their states, and layers that work across
/// time get their inputs from ring buffers. Refuses a layer for which that would change a result.
[[nodiscard]] Streamed streamed(Graph graph, StreamOptions options);

}  // namespace kilonet::compiler

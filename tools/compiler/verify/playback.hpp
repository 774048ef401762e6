// Feeds samples to the generated code, as firmware would.
#pragma once

#include "data/samples.hpp"
#include "host/live_model.hpp"

namespace kilonet::compiler {

class Playback {
 public:
  struct Run {
    Trace trace;
    /// Whether it started from the initial state.
    bool is_fresh;
  };

  /// `program` is the schedule of `graph`.
  Playback(const Graph& graph, const Program& program)
      : graph_(graph), program_(program), live_(program) {}

  Run run(const Sample& sample);

 private:
  const Graph& graph_;
  const Program& program_;
  LiveModel live_;
};

}  // namespace kilonet::compiler

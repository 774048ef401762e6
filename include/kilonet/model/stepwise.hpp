// The policy for running a model one layer at a time.
#pragma once

#include <cstdint>

#include "kilonet/model/policies.hpp"
#include "kilonet/model/status.hpp"

namespace kilonet {

/// What run_next() came to.
struct Progress {
  Status status;
  /// Whether the run is over: the outputs are ready, unless `status` is an error.
  bool done;
};

/// Gives a model run_next().
struct Stepwise {
  static constexpr detail::Role kRole = detail::Role::kStepwise;

  template <typename Graph>
  class Part {
   public:
    /// The index of the layer that run_next() will run. It is 0 between runs.
    int next_layer() const noexcept { return next_layer_; }

   protected:
    int next_layer_ = 0;
    /// The state's count of runs waits here, so that a half-written state counts as not started.
    std::uint32_t runs_ = 0;
  };
};

}  // namespace kilonet

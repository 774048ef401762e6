// What a generated header tells Model.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/cadence.hpp"
#include "kilonet/model/layer_info.hpp"
#include "kilonet/model/step.hpp"

namespace kilonet {

/// An input or an output of a model. A generated one adds kName, kScale and kZeroPoint.
template <typename Tensor, typename PlaceT, typename CadenceT = Runs<1>>
struct Port : Tensor {
  using Place = PlaceT;
  /// The runs that give a new output.
  using Cadence = CadenceT;
};

/// The base of a graph. That adds the lists Inputs, Outputs and Steps, kScratchBytes, kModelHash,
/// kStructureHash and constants(), and hides what it has other values for. A generated one also
/// has kStepNames and kStepNotes.
struct GraphDefaults {
  /// The steps that write the initial state.
  using Starts = List<>;
  static constexpr int kStateBytes = 0;
  static constexpr int kPortBytes = 0;
  /// The count of runs after which the state is initial again, or 0 for never.
  static constexpr std::uint32_t kResetPeriod = 0;
  /// If some steps skip runs: the run from which the clock goes back, and by how many.
  static constexpr std::uint32_t kLastRun = 0;
  static constexpr std::uint32_t kRunsPerCycle = 0;
  /// Of the model file and of the state's layout.
  static constexpr std::uint64_t kStateHash = 0;
  /// Whether a weight file can replace the constants, which then end with `port_scales`.
  static constexpr bool kUpdatable = false;
  /// Of all that the header holds. Its groups share it.
  static constexpr std::uint64_t kIdentity = 0;
  /// Of a split model: its place among the groups, and their count.
  static constexpr int kGroup = 0;
  static constexpr int kGroupCount = 1;
  /// Whether one of the groups offers a layer.
  static constexpr bool kSomeGroupOffers = false;
};

}  // namespace kilonet

// What a generated header tells Model.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/step.hpp"

namespace kilonet {

/// An input or an output of a model. A generated one adds kName, kScale and kZeroPoint.
template <typename Tensor, typename PlaceT>
struct Port : Tensor {
  using Place = PlaceT;
};

/// The base of a graph. That adds the lists Inputs, Outputs and Steps, kScratchBytes, kModelHash,
/// kStructureHash and constants(), and hides what it has other values for.
struct GraphDefaults {
  /// The steps that write the initial state.
  using Starts = List<>;
  static constexpr int kStateBytes = 0;
  static constexpr int kPortBytes = 0;
  /// The count of runs after which the state is initial again, or 0 for never.
  static constexpr std::uint32_t kResetPeriod = 0;
  /// Of the model file and of the state's layout.
  static constexpr std::uint64_t kStateHash = 0;
};

namespace detail {

template <std::size_t Index, typename Ports>
struct PortAt {
  static_assert(kNever<Ports>, "kilonet::Model: no such input or output; count from 0");
};
template <std::size_t Index, typename First, typename... Rest>
struct PortAt<Index, List<First, Rest...>> : PortAt<Index - 1, List<Rest...>> {};
template <typename First, typename... Rest>
struct PortAt<0, List<First, Rest...>> {
  using Type = First;
};

}  // namespace detail
}  // namespace kilonet

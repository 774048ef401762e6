// Int8 Add, Sub and Mul.
#pragma once

#include "formulas/geometry.hpp"
#include "formulas/values.hpp"
#include "harness/erase.hpp"
#include "kilonet/layers/add.hpp"
#include "kilonet/layers/mul.hpp"

namespace kilonet::test {

struct BroadcastShapes {
  Dimensions a;
  Dimensions b;
  Dimensions output;
  detail::Signs signs;
};

template <typename Operation>
inline constexpr detail::Signs kSignsOf = detail::Signs::kSum;
template <detail::Signs Which>
inline constexpr detail::Signs kSignsOf<detail::Addition<Which, Int8, Int8, Int8>> = Which;

/// Each draws `rescale`, and returns the activation.
Bounds<std::int8_t> prepare_broadcast(Trial& trial, const BroadcastShapes& shapes,
                                      AddRescale& rescale);
Bounds<std::int8_t> prepare_broadcast(Trial& trial, const BroadcastShapes& shapes,
                                      MulRescale& rescale);

template <typename Operation, typename A, typename B, typename Output>
struct Formula<detail::Broadcast<Operation, A, B, Output>> : RunsWhole {
  static void prepare(Trial& trial) {
    using Constants = typename detail::Broadcast<Operation, A, B, Output>::Constants;
    auto* const constants = trial.constants.create<Constants>();
    constants->bounds = prepare_broadcast(
        trial, {kDimensionsOf<A>, kDimensionsOf<B>, kDimensionsOf<Output>, kSignsOf<Operation>},
        constants->rescale);
  }
};

}  // namespace kilonet::test

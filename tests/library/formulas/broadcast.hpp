// Add, Sub and Mul in the affine formats.
#pragma once

#include "formulas/geometry.hpp"
#include "formulas/values.hpp"
#include "harness/erase.hpp"
#include "kilonet/layers/broadcast.hpp"

namespace kilonet::test {

using detail::PairFunction;

struct BroadcastShapes {
  PairFunction function;
  Dimensions a;
  Dimensions b;
  Dimensions output;
};

/// Each draws the rescale and the activation.
void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::AddRescale& rescale,
                       Bounds<std::int8_t>& bounds);
void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::MulRescale& rescale,
                       Bounds<std::int8_t>& bounds);
void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::AddRescale& rescale,
                       Bounds<std::int16_t>& bounds);
void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::MulRescale& rescale,
                       Bounds<std::int16_t>& bounds);

template <PairFunction Function, typename A, typename B, typename Output>
struct Formula<detail::Broadcast<Function, A, B, Output>> : RunsWhole {
  static constexpr BroadcastShapes kShapes = {Function, kDimensionsOf<A>, kDimensionsOf<B>,
                                              kDimensionsOf<Output>};

  static void prepare(Trial& trial) {
    using Constants = typename detail::Broadcast<Function, A, B, Output>::Constants;
    auto* const constants = trial.constants.create<Constants>();
    prepare_broadcast(trial, kShapes, constants->rescale, constants->bounds);
  }
};

}  // namespace kilonet::test

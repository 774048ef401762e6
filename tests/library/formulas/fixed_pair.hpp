// The functions of two tensors in Q formats: exact in double, and then rounded once.
#pragma once

#include <algorithm>
#include <cmath>

#include "formulas/broadcast.hpp"

namespace kilonet::test {

inline double of_reals(PairFunction function, double a, double b) {
  switch (function) {
    case PairFunction::kAdd:
      return a + b;
    case PairFunction::kSub:
      return a - b;
    case PairFunction::kSubFrom:
      return b - a;
    case PairFunction::kMul:
      return a * b;
    case PairFunction::kDiv:
      return b != 0 ? a / b : a * 1e30;
    case PairFunction::kMaximum:
      return std::max(a, b);
    case PairFunction::kMinimum:
      return std::min(a, b);
    case PairFunction::kPrelu:
      return a < 0 ? a * b : a;
    case PairFunction::kGreater:
      return a > b ? 1 : 0;
    case PairFunction::kAtLeast:
      return a >= b ? 1 : 0;
    case PairFunction::kEqual:
      return a == b ? 1 : 0;
    case PairFunction::kMask:
      return b != 0 ? a : 0;
    case PairFunction::kPower:
      return std::pow(a, b);
    case PairFunction::kRemainder:
      return std::fmod(a, b);
    case PairFunction::kSquaredDifference:
      return (a - b) * (a - b);
  }
  return 0;
}

struct PairBits {
  int a;
  int b;
  int output;
};

/// Returns the activation.
template <typename A, typename B, typename Out>
[[gnu::noinline]] Bounds<Out> prepare_fixed_pair(Trial& trial, const BroadcastShapes& shapes,
                                                 PairBits bits) {
  draw_values<A>(trial, trial.input);
  draw_values<B>(trial, trial.second_input);
  const Bounds<Out> bounds = draw_bounds<Out>(trial.random);
  for (int i = 0; i < trial.expected.count<Out>(); ++i) {
    const double a = trial.input.get<A>(shapes.output.project(i, shapes.a));
    const double b = trial.second_input.get<B>(shapes.output.project(i, shapes.b));
    const double real = of_reals(shapes.function, std::ldexp(a, -bits.a), std::ldexp(b, -bits.b));
    trial.expected.set(i, bounded(nearest<Out>(std::ldexp(real, bits.output)), bounds));
  }
  return bounds;
}

template <PairFunction Function, typename A, typename B, typename Out, int OutBits, int... Dims>
struct Formula<detail::Broadcast<Function, A, B, Tensor<Q<Out, OutBits>, Dims...>>> : RunsWhole {
  using Output = Tensor<Q<Out, OutBits>, Dims...>;

  static void prepare(Trial& trial) {
    using Constants = typename detail::Broadcast<Function, A, B, Output>::Constants;
    trial.constants.create<Constants>()->bounds =
        prepare_fixed_pair<typename A::Raw, typename B::Raw, Out>(
            trial, {Function, kDimensionsOf<A>, kDimensionsOf<B>, kDimensionsOf<Output>},
            {A::Format::kFracBits, B::Format::kFracBits, OutBits});
  }
};

}  // namespace kilonet::test

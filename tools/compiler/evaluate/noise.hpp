#pragma once

#include <algorithm>
#include <cmath>

#include "graph/tensor.hpp"

namespace kilonet::compiler {

/// How far values lie from those that they stand for.
struct Noise {
  double signal = 0;
  double error = 0;

  void add(double exact, double given) {
    signal += exact * exact;
    if (exact != given) error += (given - exact) * (given - exact);
  }
  void add(const Floats& exact, const Floats& given) {
    for (std::size_t i = 0; i < exact.size(); ++i) add(double(exact[i]), double(given[i]));
  }

  /// Of the signal's power, from -200 dB to 200 dB. What is not finite is all noise.
  double share() const {
    return error == 0                      ? 1e-20
           : std::isfinite(error / signal) ? std::clamp(error / signal, 1e-20, 1e20)
                                           : 1e20;
  }
  /// Signal to noise.
  double decibels() const { return -10 * std::log10(share()); }
};

}  // namespace kilonet::compiler

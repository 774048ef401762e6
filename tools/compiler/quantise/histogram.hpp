#pragma once

#include <vector>

#include "graph/tensor.hpp"

namespace kilonet::compiler {

/// `weight` values at `value`.
struct Mass {
  double value;
  double weight;
};

/// The values of a tensor in 16 bins to an octave, so that it needs no range in advance.
class Histogram {
 public:
  /// Refuses a value that is not finite.
  void add(const Floats& values);

  /// Both include 0.
  float low() const { return low_; }
  float high() const { return high_; }
  /// Two for each bin, with its mean and its variance.
  std::vector<Mass> masses() const;

 private:
  struct Bin {
    double count;
    double sum;
    double squares;
  };

  std::vector<Bin> bins_;
  float low_ = 0;
  float high_ = 0;
};

}  // namespace kilonet::compiler

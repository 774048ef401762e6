// Chooses the scale of a tensor from its values.
#pragma once

#include <map>
#include <vector>

#include "quantise/format.hpp"
#include "quantise/observe.hpp"

namespace kilonet::compiler {

/// The values that a format has to hold.
struct Distribution {
  std::vector<Mass> masses;
  /// What they may come to on other samples. 16 bits hold all of it.
  double reach = 0;
  /// The range of a model's input, which may well lie on a grid that just this range keeps.
  std::optional<Activation> exact;
  /// Where the extremes of other samples are likely to lie. An affine range leaves room for them.
  std::vector<Mass> tails = {};

  static Distribution of_constant(const Floats& values);
  /// For values within `limits`, of which `rows` samples were seen.
  static Distribution of(const Histogram& histogram, std::size_t rows, Activation limits);
  void merge(const Distribution& other);
};

/// For each observed tensor.
std::map<TensorId, Distribution> distributions_of(const Graph& graph, const Observations& seen);

/// For each tensor, the range beyond which its readers give what they give at its ends, to 8 bits.
/// Twice the range does so to 16 bits.
std::vector<Activation> useful_ranges(const Graph& graph, const Observations& seen = {});

/// In 8 bits, the scale of least error, where rounding and saturation both count.
Scaling scaling_for(const Distribution& distribution, Numbers numbers);
/// Refuses a Q format that costs the values much more than their own would.
void require_suitable(const Distribution& distribution, Numbers numbers, int fraction_bits);
/// The power of the error in 8 bits, as a share of the values' own.
double relative_error(const Distribution& distribution, const Scaling& scaling);

}  // namespace kilonet::compiler

// Gives the values of inputs and outputs scales of their own, where one scale would serve them
// badly. set_input() and output_value() apply them, so they cost run() nothing.
#pragma once

#include <set>

#include "data/samples.hpp"
#include "quantise/assign.hpp"

namespace kilonet::compiler {

struct OwnScalesChoice {
  /// By their index, where the inputs come before the outputs.
  std::set<std::size_t> ports;
  /// Whether all of them are to get scales, or only those that gain by it.
  bool is_settled = false;
};

/// The graph takes and gives the same real values as before.
[[nodiscard]] Graph with_own_scales(Graph graph, const Samples& samples, Numbers numbers,
                                    const OwnScalesChoice& choice);

/// A port of floats holds real values, so layers take over its scales.
void make_float_ports_real(Assignment& assigned);

}  // namespace kilonet::compiler

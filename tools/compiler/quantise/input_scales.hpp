#pragma once

#include <set>

#include "quantise/port_values.hpp"
#include "support/disjoint_sets.hpp"

namespace kilonet::compiler {

/// Moves a leading normalisation of these inputs into `values`, and then evens out their channels
/// against the weights that read them. Returns the sets of inputs that share a tensor.
DisjointSets give_inputs_own_scales(Graph& graph, const std::set<std::size_t>& ports,
                                    PortValues& values);

}  // namespace kilonet::compiler

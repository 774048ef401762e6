#pragma once

#include "quantise/port_values.hpp"

namespace kilonet::compiler {

/// Moves the last arithmetic with constants of an output into `values`, and brings its channels,
/// and the pieces of a Concat, to one level.
void give_output_own_scales(Graph& graph, std::size_t output, PortValues& values);

}  // namespace kilonet::compiler

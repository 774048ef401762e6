// The options that change what a model carries from run to run.
#pragma once

#include <string>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Whether the file was made to carry state. A TFLite LSTM carries it whatever its source did.
bool has_deliberate_state(const Graph& graph);

/// Each run starts from the initial state.
[[nodiscard]] Graph without_state(Graph graph);

/// `pair` is "OUTPUT=INPUT", by name or by index. The two ports become a state that starts at 0.
[[nodiscard]] Graph with_ports_as_state(Graph graph, const std::vector<std::string>& pairs);

}  // namespace kilonet::compiler

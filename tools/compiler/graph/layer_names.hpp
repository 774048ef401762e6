// How users name the layers of a model file: as `inspect` shows them, by name or by index.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Its own layer, and those whose work it took over.
std::vector<SourceLayer> sources_of(const Node& node);

/// The indices of the layers with this name, or else with this index.
std::set<int> layers_named(const Graph& graph, const std::string& name);

/// The indices for each item of a list with commas. An item is a layer, or a range "first..last"
/// whose ends may be left out. Refuses one that stands for no layer.
std::vector<std::set<int>> layers_listed(const Graph& graph, const std::string& list);

}  // namespace kilonet::compiler

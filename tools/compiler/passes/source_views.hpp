// Keeps track of how the model file sees each layer's output, while passes reorder the elements.
#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Gives a view to each layer's output, and to the tensors that the layer only rearranges into it.
/// It needs the dead nodes, since a layer's last Reshape may be one.
[[nodiscard]] Graph with_source_views(Graph graph);

/// Of a tensor that lies in the file's order.
SourceView plain_view(const SourceLayer& layer, const Shape& shape);

/// Given the view of y, where y[i] = x[walk[i]], that of x. None if no walk has that order.
std::optional<SourceView> seen_through(std::optional<SourceView> view, const Walk& walk);

}  // namespace kilonet::compiler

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

/// The view of one step, where the tensor had so many `steps`, `stride` elements apart. None if
/// they are no axis of the view.
std::optional<SourceView> one_step_of(SourceView view, int steps, int stride);

/// Given the view of y, where y[i] = x[walk[i]], that of x. None if no walk has that order.
std::optional<SourceView> seen_through(std::optional<SourceView> view, const Walk& walk);

}  // namespace kilonet::compiler

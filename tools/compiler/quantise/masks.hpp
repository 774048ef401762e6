// A mask puts scores far below the rest, often at -1e9, so that a softmax gives them no share. No
// integer format spans that.
#pragma once

#include "data/samples.hpp"
#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Masked scores lie only as far below as the samples' scores need.
[[nodiscard]] Graph with_shallow_masks(Graph graph, const Samples& samples);

}  // namespace kilonet::compiler

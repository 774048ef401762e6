// Each pass takes a verified graph and gives one with the same outputs, to the bit.
#pragma once

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Gives every tensor its shape, and turns shape arithmetic and reshaped constants into constants.
/// The two go together, since a Reshape's shape may come from that arithmetic.
[[nodiscard]] Graph infer_and_fold(Graph graph);

/// Lets a convolution pad for itself, where a Pad before it adds zeros to rows and columns alone.
[[nodiscard]] Graph fold_padding(Graph graph);

/// Drops the nodes that no output depends on.
[[nodiscard]] Graph remove_dead_nodes(Graph graph);

/// All the passes, with the graph verified before and after each.
[[nodiscard]] Graph simplify(Graph graph);

}  // namespace kilonet::compiler

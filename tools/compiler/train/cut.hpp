// A model that learns has a frozen body, and a float head: the trained layers and all after them.
#pragma once

#include <set>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// The outputs of the head's nodes. Refuses a head that has state, or not exactly one output.
std::set<TensorId> head_tensors(const Graph& graph);

/// The node that gives the output its values, before any reshapes and conversions.
const Node& last_layer(const Graph& graph);

/// Its outputs are the features: what the head reads of it.
Graph body_of(Graph graph);

/// The whole model with a head as it is trained, in float.
Graph in_float(const Graph& graph);

/// Its inputs are the features, in the order of the body's outputs.
Graph head_of(const Graph& graph);

}  // namespace kilonet::compiler

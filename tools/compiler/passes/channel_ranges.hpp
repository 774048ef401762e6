// What values each channel can take, whatever the model's inputs.
#pragma once

#include <map>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Of raw values. For floats, only a constant 0 is known.
using RawInterval = Bounds<double>;

/// Element i of a tensor lies in intervals[i % size]. A tensor that is missing can hold anything.
using ChannelRanges = std::map<TensorId, std::vector<RawInterval>>;

ChannelRanges channel_ranges(const Graph& graph);

/// Of a tensor's element `index`.
RawInterval interval_of(const ChannelRanges& ranges, const Graph& graph, TensorId id, int index);

/// Whether some window of a layer with weights reaches into its padding.
bool reads_padding(const Operands& operands);

/// Whether other layers have the same weights, as the rounds of a loop do. Nothing is known of such
/// a layer's output.
bool shares_weights(const Node& node, const std::vector<int>& readers);

}  // namespace kilonet::compiler

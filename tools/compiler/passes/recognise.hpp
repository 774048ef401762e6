// The passes that find layers which an exporter has spelt out. They take a freshly imported graph,
// and leave one alone that has nothing for them.
#pragma once

#include <utility>

#include "graph/dump.hpp"

namespace kilonet::compiler {

/// A convolution over the batch that SPACE_TO_BATCH makes becomes a dilated one.
[[nodiscard]] Graph fold_dilations(Graph graph);

/// A list that a loop copies in each round, to set one item, is joined once after the loop.
/// Neighbouring parts of one tensor that are joined again become that tensor.
[[nodiscard]] Graph join_pieces(Graph graph);

/// The float operators of a GRU or an LSTM, over any count of steps, become one recurrent layer.
[[nodiscard]] Graph find_recurrent_layers(Graph graph);

/// All of them.
[[nodiscard]] inline Graph with_layers_recognised(Graph graph, const PassObserver& observer = {}) {
  graph = fold_dilations(std::move(graph));
  observer("fold_dilations", graph);
  graph = join_pieces(std::move(graph));
  observer("join_pieces", graph);
  graph = find_recurrent_layers(std::move(graph));
  observer("find_recurrent_layers", graph);
  return graph;
}

}  // namespace kilonet::compiler

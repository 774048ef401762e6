// Which layers learn and how: as the user says, or else as the model file does.
#pragma once

#include <optional>
#include <set>

#include "import/circle.hpp"
#include "kilonet/train/losses.hpp"
#include "train/options.hpp"

namespace kilonet::compiler {

/// The indices of the layers that have weights.
std::set<int> trainable_layers(const Graph& graph);

/// The model, with the layers that are asked for as its trained ones. Each of them has a bias.
Graph import_to_train(ModelFile& file, const TrainRequest& request);

/// What a model's last layer tells of its output.
struct OutputKind {
  train::Ending ending;
  /// Whether it is a weighted sum, of any sign.
  bool is_linear;
  int classes;
};

TrainOptions options_for(const TrainRequest& request, const std::optional<TrainMetadata>& metadata,
                         OutputKind output);

}  // namespace kilonet::compiler

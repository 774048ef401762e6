// The part of a model that learns, as the library's Trainer runs it.
#pragma once

#include "schedule/program.hpp"
#include "train/parameters.hpp"
#include "train/settings.hpp"

namespace kilonet::compiler {

/// For reports.
struct HeadLayer {
  SourceLayer source;
  Tensor output;
  std::int64_t macs = 0;
  int trained_values = 0;
};

struct Head {
  /// Its inputs are the features, and its state is the trained values and then their gradients.
  Program forward;
  std::vector<Step> backward;
  /// The input of the model's ending, or else its output.
  Place logits;
  /// Of the loss by the logits, where the backward steps start.
  Place gradient;
  /// The trained values, as the file has them.
  Place initial;
  train::Ending ending;
  Parameters parameters;
  TrainOptions options;
  std::vector<HeadLayer> layers = {};
};

OutputKind output_kind(const Graph& head);

/// `features` are the outputs of the body's program.
Head schedule_head(Graph head, Parameters parameters, const std::vector<Port>& features,
                   const ScheduleOptions& options);

/// Of a Trainer object, in bytes.
struct TrainerRam {
  std::int64_t scratch;
  std::int64_t weights;
  std::int64_t gradients;
  std::int64_t optimiser;
  std::int64_t features;
  /// With the body's state, and the counts.
  std::int64_t total;
};

TrainerRam trainer_ram(const Program& body);

/// As Trainer::kStorageBytes.
std::int64_t storage_bytes(const Head& head);

}  // namespace kilonet::compiler

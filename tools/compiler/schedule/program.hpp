// A model as the library runs it: layer types, their constants and the places of their operands.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "integers/conversions.hpp"
#include "kernels/layer.hpp"
#include "kilonet/model/lines.hpp"
#include "schedule/options.hpp"

namespace kilonet::compiler {

using detail::Area;

struct Place {
  Area area = Area::kScratch;
  /// In the constants, the index of a stored tensor.
  int offset = 0;
  /// For a line buffer, the stage that writes it, and where its rows wait between rounds.
  std::optional<int> writer = {};
  int parked = 0;
  /// Whether a stage that works row by row takes all of it for each row.
  bool for_each_row = false;
};

/// Bytes of scratch that a step has to itself.
struct Workspace {
  int offset;
  int bytes;
};

struct Step {
  /// The name of the layer's type, and in lower case that of its constants.
  std::string identifier;
  /// Whether an earlier step has the same layer, and holds its constants.
  bool repeats = false;
  SourceLayer source;
  /// With the layers whose work it took over, in the file's order.
  std::vector<SourceLayer> sources;
  Layer layer;
  /// The first output, and its index in the graph.
  Tensor output;
  TensorId tensor = 0;
  /// The weights and the bias of each of its matrices, as the graph has them.
  std::vector<Tensor> parameters;
  /// The inputs, the outputs, and a single layer's workspace if there is one.
  std::vector<Place> places;
  std::vector<Workspace> workspaces = {};
  /// Of a fused step. Each is a step of one layer, and `layer` only sums them up.
  std::vector<Step> stages = {};
  std::vector<Band> bands = {};
  /// If not 0, the stages are the body of a loop, which runs so often.
  int rounds = 0;
  /// In place of a layer: a function of kilonet::train, which takes the places.
  std::string call = {};
  /// Of a single layer: the index of its node, or -1 for a copy that the plan adds.
  int node = -1;
  /// As in its ManifestEntry.
  std::string signature = {};
  /// By the cost model.
  double cycles = 0;

  /// Its stages, or else itself.
  std::vector<const Step*> layers() const;
  int weight_bytes() const;
};

struct Port {
  Tensor tensor;
  Place place;
  /// If its values have scales of their own.
  std::optional<ConversionTable> conversions = {};
};

/// Suits a stored tensor of any type.
inline constexpr int kStoredAlignment = 4;

struct Head;

struct Program {
  ScheduleOptions options;
  std::vector<Step> steps;
  /// The steps that write the initial state.
  std::vector<Step> starts;
  /// The constant tensors that layers read as inputs.
  std::vector<Tensor> stored;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  detail::ByArea<int> bytes = {};
  /// If some steps skip runs, a cadence that all of theirs include, from its first run on.
  Cadence cycle = {};
  /// For the manifest: where the outputs and the next states come from.
  std::string results;
  /// If it is updatable, one line for `pack`: how to compile another model in the same way.
  std::string recipe;
  /// Of a split model. The program itself then has no steps, and only sums these up.
  std::vector<Program> groups;
  /// Of a model that learns. The program itself is then its frozen body.
  std::shared_ptr<const Head> head;
};

/// Chooses a layer for each node of a simplified graph, and plans the memory.
Program schedule(Graph graph, ScheduleOptions options);

/// The same steps and constants with no memory plan, and so with no places. It takes the kernels
/// that the options name.
Program without_plan(Graph graph, const ScheduleOptions& options);

/// The steps of single layers, in order: those of all fused steps among them.
std::vector<const Step*> layers_of(const Program& program);

}  // namespace kilonet::compiler

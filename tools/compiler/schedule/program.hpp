// A model as the library runs it: layer types, their constants and the places of their operands.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "kilonet/model/place.hpp"
#include "schedule/layer.hpp"

namespace kilonet::compiler {

using detail::Area;

struct Place {
  Area area = Area::kScratch;
  /// In the constants, the index of a stored tensor.
  int offset = 0;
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
  /// The inputs, the outputs, and the workspace if there is one.
  std::vector<Place> places;

  int weight_bytes() const { return repeats ? 0 : layer.constants.image.size(); }
};

struct Port {
  Tensor tensor;
  Place place;
};

struct ScheduleOptions {
  Target target = Target::kCortexM4;
  /// Inputs and outputs get memory of their own.
  bool keep_io = false;
  /// The count of runs after which the state is initial again, or 0 for never.
  int reset_period = 0;
  /// The steps do not depend on the values of weights, which can then be replaced.
  bool updatable = false;
  /// The layers of the file that take the Plain layout whatever their weights.
  std::set<int> plain_layers = {};
};

/// Suits a stored tensor of any type.
inline constexpr int kStoredAlignment = 4;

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
  /// If it is updatable, one line for `pack`: how to compile another model in the same way.
  std::string recipe;
};

/// Chooses a layer for each node of a simplified graph, and plans the memory.
Program schedule(Graph graph, const ScheduleOptions& options);

/// The size of the model's constants as one struct: the steps' in order, the stored tensors, and if
/// it is updatable the scales of the inputs and outputs.
std::int64_t weight_bytes(const Program& program);

/// The bytes of that struct.
std::string constants_image(const Program& program);
/// As kilonet::Quantisation, for each input and then each output.
Literal port_scales(const Program& program);
std::int64_t total_macs(const Program& program);

}  // namespace kilonet::compiler

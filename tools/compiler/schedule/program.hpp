// A model as the library runs it: layer types, their constants and their places in scratch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

enum class Target { kPortable, kCortexM4, kCortexM0Plus };

/// A member of a layer's constants, as C++: one value, or an array's elements.
struct Field {
  std::string name;
  std::variant<std::string, std::vector<std::string>> value;
};

/// A member of the model's constants.
struct Constants {
  std::vector<Field> fields;
  int bytes = 0;
  int alignment = 1;
};

/// A layer of the library, chosen for one node.
struct Layer {
  std::string name;  ///< Of the template.
  std::vector<std::string> arguments;
  int batch = 1;
  std::string kernel;  ///< The weight layout, for reports.
  Constants constants;
  std::vector<TensorId> inputs;
  /// For each input, the layer's kLead.
  std::vector<int> leads;
  /// The layer is fastest if an overlapping output starts a multiple of this before its input.
  int lead_granule = 1;
  int workspace_bytes = 0;
  std::int64_t macs = 0;
};

/// A constant tensor that a layer reads as an input.
struct StoredTensor {
  std::string identifier;
  Tensor tensor;
};

/// An offset in scratch, or the identifier of a stored tensor.
using Place = std::variant<int, std::string>;

struct Step {
  std::string identifier;
  /// The layers of the file whose work this is. The last is the main one.
  std::vector<SourceLayer> sources;
  Layer layer;
  Tensor output;
  /// The inputs, the output, and the workspace if there is one.
  std::vector<Place> places;
};

struct Port {
  Tensor tensor;
  int offset = 0;
};

struct Program {
  Target target = Target::kCortexM4;
  std::vector<Step> steps;
  std::vector<StoredTensor> stored;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  int scratch_bytes = 0;
};

/// Chooses a layer for each node of a simplified graph, and plans the memory.
Program schedule(const Graph& graph, Target target);

/// The size of the model's constants as one struct: the steps' in order, then the stored tensors.
std::int64_t weight_bytes(const Program& program);

std::int64_t total_macs(const Program& program);

}  // namespace kilonet::compiler

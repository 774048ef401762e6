// A layer as the application's kernels get it. kilonet::OpenLayer has the meaning of each part.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "kernels/table.hpp"
#include "schedule/options.hpp"

namespace kilonet::compiler {

struct OpenTensor {
  /// With data only if the offer itself holds it.
  Tensor tensor;
  std::vector<int> strides;
  /// What the scales of all channels have in common.
  float factor = 1;
  Floats channel_scales = {};
};

struct Offer {
  /// An enumerator of kilonet::Operator.
  std::string kind;
  std::vector<OpenTensor> inputs = {};
  std::vector<OpenTensor> outputs = {};
  SlidingWindow window = {};
  Activation raw_bounds = {};
  std::vector<Multiplier> multipliers = {};
  std::string custom_name = {};
  std::string options = {};
};

/// The indices of the layers that `lists` name. Refuses an item with none that can be offered.
std::set<int> layers_to_offer(const Graph& graph, const std::vector<std::string>& lists);

bool is_offered(const Operands& operands, const OffloadOptions& options);

/// Our own layers with their offer, or a custom operator. Each runs whole, and its output overlaps
/// nothing.
std::vector<Layer> offered_layers(const Operands& operands, Tuning tuning, AxisOrder weight_order);

}  // namespace kilonet::compiler

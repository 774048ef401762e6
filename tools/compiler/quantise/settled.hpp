#pragma once

#include <set>
#include <vector>

#include "quantise/format.hpp"

namespace kilonet::compiler {

/// Whether the values of an input or an output may have scales of their own: where the model needs
/// them, never, or wherever they help.
enum class PortScales { kAuto, kOne, kOwn };

/// The formats of a deployed model, for a retrained one to take.
struct SettledFormats {
  Mix mix;
  std::vector<int> q_counts;
  /// Those with scales of their own, where the inputs come before the outputs.
  std::set<std::size_t> own_ports;
  /// That of the formats that were asked for, in dB.
  int floor;
};

}  // namespace kilonet::compiler

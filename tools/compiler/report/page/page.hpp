// What `report` writes: one HTML page with no script, which loads nothing.
#pragma once

#include <optional>
#include <string>

#include "host/measure.hpp"
#include "verify/comparison.hpp"

namespace kilonet::compiler::page {

struct Findings {
  const HeaderOptions& source;
  const Graph& graph;
  const Program& program;
  /// By step. A model that is too large for the simulator has none.
  std::optional<Measurement> measured;
  /// By layer, if there are samples.
  std::optional<Comparison> comparison;
  /// Whether those samples also chose the formats.
  bool compared_on_calibration = false;
};

/// Scratch, state and ports.
inline std::int64_t model_ram_bytes(const Program& program) {
  return std::int64_t{program.bytes.scratch} + program.bytes.state + program.bytes.ports;
}

std::string page_of(const Findings& findings);

}  // namespace kilonet::compiler::page

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/workbench.hpp"

namespace kilonet::compiler {

/// Of a firmware that holds the model, start-up code and little else. Cycles are modelled, for a
/// second run on a pseudo-random input.
struct Measurement {
  Target core = Target::kCortexM4;
  std::int64_t cycles = 0;
  std::int64_t static_ram_bytes = 0;
  std::int64_t stack_bytes = 0;
  std::int64_t flash_bytes = 0;
  /// From a second firmware, which reads the counter between the steps.
  std::vector<std::int64_t> step_cycles;
};

/// Builds firmware with arm-none-eabi-g++, and runs it on kilonet-sim. `flags` follow -O2.
Measurement measure(const Program& program, const HeaderOptions& options, const Command& flags,
                    bool by_step);

}  // namespace kilonet::compiler

// Runs firmware from reset to exit with the cycle model attached.
#pragma once

#include <cstdint>
#include <vector>

#include "chip.hpp"
#include "cycle_model.hpp"
#include "firmware.hpp"
#include "profile.hpp"

namespace kilonet::simulator {

struct Image {
  Firmware firmware;
  Chip chip;
};

struct Run {
  bool succeeded = false;  ///< Unless the firmware exited with failure.
  Counts counts;
  std::uint32_t stack_bytes = 0;  ///< From the initial stack pointer to the deepest write.
  CyclesByAddress cycles_by_address;
};

/// Runs one image, or two on shared memory until the first exits or the second fails. Console
/// output goes to stdout. A fault throws std::runtime_error with its cause and place.
[[nodiscard]] std::vector<Run> simulate(const std::vector<Image>& images);

}  // namespace kilonet::simulator

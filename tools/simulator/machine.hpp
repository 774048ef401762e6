// Runs firmware from reset to exit with the cycle model attached.
#pragma once

#include <cstdint>

#include "chip.hpp"
#include "cycle_model.hpp"
#include "firmware.hpp"
#include "profile.hpp"

namespace kilonet::simulator {

struct Run {
  bool succeeded = false;  ///< As the firmware said when it exited.
  Counts counts;
  std::uint32_t stack_bytes = 0;  ///< From the initial stack pointer to the deepest write.
  CyclesByAddress cycles_by_address;
};

/// Console output goes to stdout. A fault throws std::runtime_error with its cause and place.
[[nodiscard]] Run simulate(const Firmware& firmware, const Chip& chip);

}  // namespace kilonet::simulator

// How neighbouring instructions speed up or delay each other when memory has no wait states.
#pragma once

#include <cstdint>

#include "chip.hpp"
#include "instruction.hpp"

namespace kilonet::simulator {

/// Whether `now` hides the second cycle of the load before it on a Cortex-M4.
inline bool chains(const Instruction& before, const Instruction& now) {
  return before.single_load && !before.writes_back && (now.single_load || now.single_store) &&
         !now.address_registers[before.result];
}

/// Cycles for `now` when it directly follows `before`.
inline unsigned cost(const Instruction& before, const Instruction& now, Core core) {
  if (core == Core::kCortexM0Plus) return now.cycles;
  const bool folded = now.if_then && before.bytes == 2;
  const bool waits_for_address = before.cycles == 1 && now.address_registers[before.result];
  const bool waits_for_store = before.single_store && before.cycles == 1 && now.single_load;
  const bool waits_for_float = before.float_arithmetic && now.sources[before.result];
  unsigned cycles = now.cycles;
  if (chains(before, now)) --cycles;
  if (folded) --cycles;
  if (waits_for_address) ++cycles;
  if (waits_for_store) ++cycles;
  if (waits_for_float) ++cycles;
  return cycles;
}

/// Extra bus transfers: an odd word splits into byte, halfword and byte, anything else in two.
constexpr unsigned misalignment_cost(std::uint32_t address, unsigned bytes) {
  if (bytes < 4) return address & (bytes - 1);
  if (address % 2 != 0) return 2;
  return address % 4 != 0 ? 1 : 0;
}

}  // namespace kilonet::simulator

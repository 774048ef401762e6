// Attributes addresses and cycles to functions, under readable names.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "firmware.hpp"

namespace kilonet::simulator {

using CyclesByAddress = std::map<std::uint32_t, std::uint64_t>;

struct FunctionCycles {
  std::string name;
  std::uint64_t cycles;  ///< Includes what is inlined into it, but not what it calls.
};

/// The demangled name, in full but for the "kilonet::" and "detail::" qualifiers.
[[nodiscard]] std::string function_at(const Firmware& firmware, std::uint32_t address);

/// Costliest first.
[[nodiscard]] std::vector<FunctionCycles> profile(const Firmware& firmware,
                                                  const CyclesByAddress& cycles);

}  // namespace kilonet::simulator

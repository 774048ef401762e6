// The facts about one instruction that decide its cost and its neighbour's.
#pragma once

#include <bitset>
#include <cstddef>

namespace kilonet::simulator {

struct Instruction {
  /// Indexed by the decoder's register numbers, of which 0 means none.
  using Registers = std::bitset<384>;

  unsigned bytes = 0;
  unsigned cycles = 1;  ///< Standing alone, and with a branch not taken.
  unsigned refill = 0;  ///< Added when it redirects the program counter.
  bool single_load = false;
  bool single_store = false;
  bool allows_unaligned = false;
  bool writes_back = false;
  bool direct_branch = false;
  bool if_then = false;
  bool float_arithmetic = false;
  std::size_t result = 0;  ///< The register it writes.
  Registers address_registers;
  Registers sources;
};

}  // namespace kilonet::simulator

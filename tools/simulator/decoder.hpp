// Turns Thumb machine code into the facts that the cycle model needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "chip.hpp"
#include "instruction.hpp"

namespace kilonet::simulator {

class Decoder {
 public:
  explicit Decoder(Core core);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  /// `code` is the little-endian word at the instruction. An unknown encoding costs one cycle.
  [[nodiscard]] Instruction decode(std::uint32_t code) const;

 private:
  Core core_;
  std::size_t capstone_ = 0;
};

}  // namespace kilonet::simulator

// The modelled chip: a PSoC 6, with more flash so that large models fit beside their test data.
#pragma once

#include <cstdint>

namespace kilonet::simulator {

enum class Core { kCortexM4, kCortexM0Plus };

struct Chip {
  Core core = Core::kCortexM4;
  bool ideal_flash = false;  ///< Flash answers as fast as SRAM.
};

/// With the Cortex-M4 at 150 MHz and the Cortex-M0+ at 100 MHz.
constexpr unsigned flash_wait_states(Core core) { return core == Core::kCortexM4 ? 5 : 3; }

struct Region {
  std::uint32_t begin;
  std::uint32_t bytes;

  [[nodiscard]] constexpr bool holds(std::uint64_t address, std::uint64_t length = 1) const {
    return address >= begin && address + length <= std::uint64_t{begin} + bytes;
  }
};

inline constexpr Region kSram{0x0800'0000, 1 << 20};
inline constexpr Region kFlash{0x1000'0000, 8 << 20};
inline constexpr Region kDwt{0xE000'1000, 0x1000};
inline constexpr Region kSystemControl{0xE000'E000, 0x1000};

}  // namespace kilonet::simulator

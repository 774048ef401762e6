// The notify events of the PSoC 6's IPC block, with no interrupt. Locks and data are not modelled.
#pragma once

#include <cstdint>
#include <optional>

namespace kilonet::simulator {

class Ipc {
 public:
  /// Empty for a register that is not modelled.
  [[nodiscard]] std::optional<std::uint32_t> read(std::uint64_t offset) const {
    if (!is_interrupt(offset)) return std::nullopt;
    const Interrupt& interrupt = interrupts_[index_of(offset)];
    if (offset % kStride == kMask) return interrupt.mask;
    return interrupt.pending & (offset % kStride == kMasked ? interrupt.mask : ~0U);
  }

  /// False for a register that is not modelled.
  [[nodiscard]] bool write(std::uint64_t offset, std::uint32_t value) {
    if (offset < kCount * kStride && offset % kStride == kNotify) {
      for (unsigned i = 0; i < kCount; ++i)
        interrupts_[i].pending |= (value >> i & 1) << (16 + index_of(offset));
      return true;
    }
    if (!is_interrupt(offset)) return false;
    Interrupt& interrupt = interrupts_[index_of(offset)];
    if (offset % kStride == kPending) interrupt.pending &= ~value;
    if (offset % kStride == kSet) interrupt.pending |= value;
    if (offset % kStride == kMask) interrupt.mask = value;
    return true;
  }

 private:
  /// Of channels from offset 0, and of interrupt structures from kInterrupts.
  static constexpr std::uint64_t kCount = 16;
  static constexpr std::uint64_t kStride = 0x20;
  static constexpr std::uint64_t kInterrupts = 0x1000;
  static constexpr std::uint64_t kNotify = 8;
  static constexpr std::uint64_t kPending = 0;
  static constexpr std::uint64_t kSet = 4;
  static constexpr std::uint64_t kMask = 8;
  static constexpr std::uint64_t kMasked = 12;

  struct Interrupt {
    std::uint32_t pending;
    std::uint32_t mask;
  };

  static std::uint64_t index_of(std::uint64_t offset) { return offset % kInterrupts / kStride; }
  static bool is_interrupt(std::uint64_t offset) {
    return offset >= kInterrupts && index_of(offset) < kCount && offset % kStride <= kMasked &&
           offset % 4 == 0;
  }

  Interrupt interrupts_[kCount] = {};
};

}  // namespace kilonet::simulator

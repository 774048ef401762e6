// The SysTick timer on the core's clock.
#pragma once

#include <cstdint>

namespace kilonet::simulator {

class SysTick {
 public:
  static constexpr std::uint32_t kControl = 0xE000'E010;
  static constexpr std::uint32_t kReload = 0xE000'E014;
  static constexpr std::uint32_t kValue = 0xE000'E018;

  static constexpr bool has(std::uint32_t address) {
    return address == kControl || address == kReload || address == kValue;
  }

  std::uint32_t read(std::uint32_t address, std::uint64_t now) {
    advance(now);
    if (address != kControl) return address == kReload ? reload_ : value_;
    const std::uint32_t control = control_ | (wrapped_ ? 1U << 16 : 0);
    wrapped_ = false;
    return control;
  }

  void write(std::uint32_t address, std::uint32_t value, std::uint64_t now) {
    advance(now);
    if (address == kControl) control_ = value & 7;
    is_pending_ = is_pending_ && interrupts();
    if (address == kReload) reload_ = value & 0xFF'FFFF;
    if (address != kValue) return;
    value_ = 0;
    wrapped_ = false;
  }

  [[nodiscard]] bool interrupts() const { return (control_ & 3) == 3 && reload_ != 0; }

  /// Until the interrupt is pending.
  std::uint32_t cycles_to_interrupt(std::uint64_t now) {
    advance(now);
    return is_pending_ ? 0 : value_ == 0 ? reload_ + 1 : value_;
  }

  void acknowledge(std::uint64_t now) {
    advance(now);
    is_pending_ = false;
  }

 private:
  /// It counts down, notes that it has reached 0, and reloads a cycle later.
  void advance(std::uint64_t now) {
    const std::uint64_t cycles = now - then_;
    then_ = now;
    if ((control_ & 1) == 0 || reload_ == 0) return;
    const std::uint32_t period = reload_ + 1;
    const std::uint32_t to_zero = value_ == 0 ? period : value_;
    if (cycles < to_zero) {
      if (cycles != 0) value_ = to_zero - static_cast<std::uint32_t>(cycles);
      return;
    }
    wrapped_ = true;
    is_pending_ = is_pending_ || interrupts();
    value_ = (period - static_cast<std::uint32_t>((cycles - to_zero) % period)) % period;
  }

  std::uint64_t then_ = 0;
  std::uint32_t control_ = 0;
  std::uint32_t reload_ = 0;
  std::uint32_t value_ = 0;
  bool wrapped_ = false;
  bool is_pending_ = false;
};

}  // namespace kilonet::simulator

// Runs one model in a SysTick handler, in the middle of another's run().
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "board.hpp"
#include "print_outputs.hpp"

namespace testing {

template <typename Model>
class Interrupter {
 public:
  explicit Interrupter(const unsigned char* frame) : frame_(frame) {
    run();
    std::copy(model_.output().begin(), model_.output().end(), undisturbed_.begin());
  }

  /// The handler. The timer starts again at its end, so that the other model always advances.
  void tick() {
    set_timer(0);
    run();
    if (!std::equal(undisturbed_.begin(), undisturbed_.end(), model_.output().begin())) {
      wrong_ = true;
    }
    ticks_ = ticks_ + 1;
    set_timer(200 + ticks_ % 97);
  }

  /// Prints the outputs of `other`. Returns 1 if the handler's own were ever wrong.
  template <typename Other, std::size_t Bytes>
  int interrupt(Other& other, const char* name, const unsigned char (&frames)[Bytes]) {
    for (const unsigned char* next = frames; next != frames + Bytes;) {
      write_view(other.input(), next);
      set_timer(200);
      other.run();
      set_timer(0);
      print(name);
      print_hex(other.output().data(), other.output().size());
      print("\n");
    }
    board::print("interruptions", ticks_);
    return wrong_ ? 1 : 0;
  }

 private:
  /// 0 stops it.
  static void set_timer(std::uint32_t cycles) {
    constexpr std::uintptr_t kControl = 0xE000'E010;
    constexpr std::uintptr_t kInterruptControl = 0xE000'ED04;
    constexpr std::uint32_t kClearPendingTick = 1U << 25;
    using board::detail::device_register;
    asm volatile("" ::: "memory");
    device_register(kControl) = 0;
    device_register(kInterruptControl) = kClearPendingTick;
    device_register(kControl + 4) = cycles;
    device_register(kControl + 8) = 0;
    if (cycles != 0) device_register(kControl) = 7;
    asm volatile("" ::: "memory");
  }

  void run() {
    const unsigned char* next = frame_;
    write_view(model_.input(), next);
    model_.run();
  }

  Model model_;
  const unsigned char* frame_;
  std::array<std::int8_t, Model::template Output<>::kSize> undisturbed_{};
  volatile std::uint32_t ticks_ = 0;
  volatile bool wrong_ = false;
};

}  // namespace testing

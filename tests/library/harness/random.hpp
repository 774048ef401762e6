// Random numbers that are the same at compile time, on the host and in firmware.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace kilonet::test {

class Random {
 public:
  constexpr explicit Random(std::uint32_t seed) : state_(seed) {}

  /// A Weyl sequence through a multiply-xorshift hash, so that near seeds are unrelated.
  constexpr std::uint32_t bits() {
    std::uint32_t mixed = state_ += 0x9E37'79B9U;
    mixed = (mixed ^ mixed >> 16) * 0x85EB'CA6BU;
    mixed = (mixed ^ mixed >> 13) * 0xC2B2'AE35U;
    return mixed ^ mixed >> 16;
  }

  /// Both ends are included.
  constexpr int between(int low, int high) {
    const auto count = static_cast<std::uint64_t>(std::int64_t{high} - low + 1);
    return static_cast<int>(low + static_cast<std::int64_t>(bits() * count >> 32));
  }

  constexpr bool one_in(int count) { return between(1, count) == 1; }

  template <typename T>
  constexpr T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::uint32_t state_;
};

}  // namespace kilonet::test

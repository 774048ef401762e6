// PSoC 6 flash behind one core's 8 KiB cache: eight sets of four 256-byte lines, least recently
// used out first. A line fills in 16-byte words, and a miss prefetches the next word.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace kilonet::simulator {

class FlashCache {
 public:
  static constexpr unsigned kWordBytes = 16;

  explicit FlashCache(unsigned wait_states) : fill_cycles_(wait_states + 1) {}

  /// Cycles that the core waits for `address` when it asks at cycle `now`.
  std::uint64_t stall(std::uint64_t address, std::uint64_t now) {
    const std::uint64_t word = address / kWordBytes;
    std::uint64_t ready = ready_at(word);
    if (ready == kAbsent) {
      ready = ready_at(word) = fill(now);
      if (std::uint64_t& next = ready_at(word + 1); next == kAbsent) next = fill(ready);
    }
    return ready > now ? ready - now : 0;
  }

 private:
  static constexpr unsigned kLineWords = 16;
  static constexpr std::uint64_t kAbsent = 0;

  struct Line {
    std::uint64_t number = 0;
    std::array<std::uint64_t, kLineWords> ready{};
  };
  using Set = std::array<Line, 4>;  ///< Most recently used first.

  /// The cycle at which `word` arrives. Makes its line the most recently used.
  std::uint64_t& ready_at(std::uint64_t word) {
    const std::uint64_t number = word / kLineWords;
    Set& set = sets_[number % sets_.size()];
    auto line =
        std::find_if(set.begin(), set.end(), [&](const Line& way) { return way.number == number; });
    if (line == set.end()) *--line = Line{number, {}};
    std::rotate(set.begin(), line, line + 1);
    return set.front().ready[word % kLineWords];
  }

  /// Queues one read on the single flash port and returns the cycle at which it ends.
  std::uint64_t fill(std::uint64_t now) {
    return port_free_ = std::max(port_free_, now) + fill_cycles_;
  }

  unsigned fill_cycles_;
  std::uint64_t port_free_ = 0;
  std::array<Set, 8> sets_{};
};

}  // namespace kilonet::simulator

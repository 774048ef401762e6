// Charges cycles to a stream of instructions and memory accesses.
#pragma once

#include <cstdint>
#include <optional>

#include "chip.hpp"
#include "code_map.hpp"
#include "flash_cache.hpp"

namespace kilonet::simulator {

struct Counts {
  std::uint64_t cycles = 0;
  std::uint64_t instructions = 0;
  std::uint64_t flash_stalls = 0;  ///< The part of `cycles` spent waiting for flash.
};

enum class Direction { kRead, kWrite };

class CycleModel {
 public:
  CycleModel(const Chip& chip, CodeMap& code);
  CycleModel(const CycleModel&) = delete;
  CycleModel& operator=(const CycleModel&) = delete;

  /// The instruction at `address` is about to run.
  void execute(std::uint32_t address);
  /// The current instruction transfers data.
  void access(Direction direction, std::uint32_t address, unsigned bytes);

  /// The core sleeps, or enters or leaves a handler.
  void wait(std::uint64_t cycles);

  [[nodiscard]] const Site& current() const { return *current_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  void charge(std::uint64_t cycles);
  void charge_jump(std::uint32_t target);
  void fetch();
  void wait_for_flash(std::uint32_t address);

  Core core_;
  CodeMap& code_;
  std::optional<FlashCache> cache_;
  Counts counts_;
  Site empty_pipeline_;  ///< Precedes the first instruction and every branch target.
  Site* current_ = &empty_pipeline_;
  std::uint32_t fetched_word_ = 0;
  bool chained_ = false;
  bool last_in_sram_ = true;
};

}  // namespace kilonet::simulator

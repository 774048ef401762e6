#include "cycle_model.hpp"

#include "pipeline.hpp"

namespace kilonet::simulator {

CycleModel::CycleModel(const Chip& chip, CodeMap& code) : core_(chip.core), code_(code) {
  if (!chip.ideal_flash) cache_.emplace(chip.flash_wait_states());
}

void CycleModel::execute(std::uint32_t address) {
  const Site* before = current_;
  if (before != &empty_pipeline_ && address != before->address + before->instruction.bytes) {
    charge_jump(address);
    before = &empty_pipeline_;
  }
  current_ = &code_.at(address);
  fetch();
  chained_ = core_ == Core::kCortexM4 && chains(before->instruction, current_->instruction);
  charge(cost(before->instruction, current_->instruction, core_));
  ++counts_.instructions;
}

void CycleModel::access(Direction direction, std::uint32_t address, unsigned bytes) {
  charge(misalignment_cost(address, bytes));
  const bool in_sram = kSram.holds(address);
  if (chained_ && in_sram != last_in_sram_) charge(1);  // Loads chain within one memory only.
  last_in_sram_ = in_sram;
  if (direction == Direction::kRead) wait_for_flash(address);
}

void CycleModel::wait(std::uint64_t cycles) {
  charge(cycles);
  current_ = &empty_pipeline_;
}

void CycleModel::charge(std::uint64_t cycles) {
  counts_.cycles += cycles;
  current_->cycles += cycles;
}

void CycleModel::charge_jump(std::uint32_t target) {
  const Instruction& last = current_->instruction;
  if (last.refill > 0) return charge(last.refill);
  // Unicorn does not report the instructions that an IT block skips; each takes a cycle.
  for (auto at = current_->address + last.bytes; at < target; at += code_.at(at).instruction.bytes)
    charge(1);
}

void CycleModel::fetch() {
  const std::uint32_t last_byte = current_->address + current_->instruction.bytes - 1;
  if (last_byte / FlashCache::kWordBytes == fetched_word_) return;
  fetched_word_ = last_byte / FlashCache::kWordBytes;
  wait_for_flash(current_->address);
  wait_for_flash(last_byte);
}

void CycleModel::wait_for_flash(std::uint32_t address) {
  if (!cache_ || !kFlash.holds(address)) return;
  const std::uint64_t stall = cache_->stall(address, counts_.cycles);
  counts_.flash_stalls += stall;
  charge(stall);
}

}  // namespace kilonet::simulator

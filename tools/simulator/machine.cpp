#include "machine.hpp"

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>

#include "pipeline.hpp"
#include "semihosting.hpp"
#include "systick.hpp"

namespace kilonet::simulator {
namespace {

constexpr std::uint64_t kCycleCounterOffset = 4;  // DWT_CYCCNT
constexpr std::uint64_t kCycleCounterPeriod = std::uint64_t{1} << 32;
constexpr std::uint32_t kDataAbort = 4;  // Raised for alignment only, not for unmapped addresses.
/// A push writes before it moves the stack pointer: at most s16 to s31.
constexpr std::uint32_t kLargestPushBytes = 64;

const char* describe(uc_mem_type type) {
  switch (type) {
    case UC_MEM_READ_UNMAPPED:
      return "read from unmapped address";
    case UC_MEM_WRITE_UNMAPPED:
      return "write to unmapped address";
    case UC_MEM_WRITE_PROT:
      return "write to flash address";
    default:
      return "jump to non-executable address";
  }
}

std::string describe(uc_err error) {
  if (error == UC_ERR_OK) return "stop without an exit (interrupts are not modelled)";
  if (error == UC_ERR_INSN_INVALID) return "undefined instruction (a trap, or the wrong --core)";
  return uc_strerror(error);
}

class Machine {
 public:
  Machine(const Firmware& firmware, const Chip& chip)
      : firmware_(firmware), cpu_(chip.core), code_(cpu_, chip.core), model_(chip, code_) {
    for (const auto& segment : firmware.segments) cpu_.load(segment.load_address, segment.bytes);
    cpu_.map_device(kDwt, kCallback<&Machine::read_dwt>, kCallback<&Machine::write_dwt>, this);
    cpu_.hook(UC_HOOK_CODE, kCallback<&Machine::on_instruction>, this);
    cpu_.hook(UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, kCallback<&Machine::on_access>, this);
    cpu_.hook(UC_HOOK_MEM_INVALID, kCallback<&Machine::on_invalid_access>, this);
    cpu_.hook(UC_HOOK_INTR, kCallback<&Machine::on_exception>, this);
  }

  Run run() {
    const std::uint32_t stack_top = cpu_.read<std::uint32_t>(kFlash.begin).value();
    stack_low_ = stack_top;
    cpu_.set(UC_ARM_REG_SP, stack_top);
    const uc_err error = cpu_.run(cpu_.read<std::uint32_t>(kFlash.begin + 4).value());
    if (error != UC_ERR_OK || !succeeded_) fail(describe(error));
    if (fault_) throw std::runtime_error(*fault_);
    Run result{succeeded_.value(), model_.counts(), stack_top - stack_low_, {}};
    for (const Site& site : code_.sites()) result.cycles_by_address[site.address] = site.cycles;
    return result;
  }

 private:
  /// Keeps the first cause: Unicorn may run a little further before it stops.
  void fail(const std::string& cause) {
    const std::uint32_t address = model_.current().address;
    if (!fault_)
      fault_ = fmt::format("{} at {:#010x} in {}", cause, address, function_at(firmware_, address));
    cpu_.stop();
  }

  void on_instruction(std::uint64_t address, std::uint32_t /*bytes*/) {
    const Site& before = model_.current();
    if (address == before.address && before.instruction.direct_branch) fail("endless loop");
    model_.execute(static_cast<std::uint32_t>(address));
    if (model_.counts().cycles - counter_read_at_ >= kCycleCounterPeriod)
      fail("probable endless loop (2^32 cycles without a reading of the cycle counter)");
  }

  void on_access(uc_mem_type type, std::uint64_t wide_address, int size, std::int64_t value) {
    const auto address = static_cast<std::uint32_t>(wide_address);
    const auto bytes = static_cast<unsigned>(size);
    if (misalignment_cost(address, bytes) > 0 && !model_.current().instruction.allows_unaligned)
      return fail(fmt::format("unaligned access to {:#010x}", address));
    if (SysTick::has(address)) access_systick(type, address, static_cast<std::uint32_t>(value));
    if (type == UC_MEM_READ) return model_.access(Direction::kRead, address, bytes);
    model_.access(Direction::kWrite, address, bytes);
    if (address < stack_low_ && address + kLargestPushBytes >= cpu_.get(UC_ARM_REG_SP))
      stack_low_ = address;
  }

  /// Its registers are plain memory, which is brought up to date just before a read.
  void access_systick(uc_mem_type type, std::uint32_t address, std::uint32_t written) {
    if (type != UC_MEM_READ) return systick_.write(address, written, model_.counts().cycles);
    const std::uint32_t value = systick_.read(address, model_.counts().cycles);
    cpu_.load(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  bool on_invalid_access(uc_mem_type type, std::uint64_t address, int /*size*/,
                         std::int64_t /*value*/) {
    fail(fmt::format("{} {:#010x}", describe(type), address));
    return false;
  }

  void on_exception(std::uint32_t number) {
    if (number == kDataAbort) return fail("unaligned access");
    try {
      const Semihosting outcome = serve_semihosting(cpu_);
      if (outcome == Semihosting::kResumed) return;
      succeeded_ = outcome == Semihosting::kExitedWithSuccess;
      cpu_.stop();
    } catch (const std::runtime_error& error) {  // Nothing may unwind through Unicorn.
      fail(error.what());
    }
  }

  std::uint64_t read_dwt(std::uint64_t offset, unsigned /*bytes*/) {
    if (offset != kCycleCounterOffset) return 0;
    counter_read_at_ = model_.counts().cycles;
    return (counter_read_at_ - counter_zero_) % kCycleCounterPeriod;
  }

  void write_dwt(std::uint64_t offset, unsigned /*bytes*/, std::uint64_t value) {
    if (offset == kCycleCounterOffset) counter_zero_ = model_.counts().cycles - value;
  }

  const Firmware& firmware_;
  Cpu cpu_;
  CodeMap code_;
  CycleModel model_;
  SysTick systick_;
  std::uint64_t counter_zero_ = 0;
  std::uint64_t counter_read_at_ = 0;
  std::uint32_t stack_low_ = 0;
  std::optional<bool> succeeded_;
  std::optional<std::string> fault_;
};

}  // namespace

Run simulate(const Firmware& firmware, const Chip& chip) { return Machine(firmware, chip).run(); }

}  // namespace kilonet::simulator

#include "cpu.hpp"

#include <stdexcept>
#include <string>

namespace kilonet::simulator {
namespace {

void check(uc_err error) {
  if (error != UC_ERR_OK) throw std::runtime_error(std::string("Unicorn: ") + uc_strerror(error));
}

}  // namespace

Cpu::Cpu(Core core, void* sram) {
  uc_engine* engine = nullptr;
  check(uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &engine));
  engine_.reset(engine);
  const int model = core == Core::kCortexM4 ? UC_CPU_ARM_CORTEX_M4 : UC_CPU_ARM_CORTEX_M0;
  check(uc_ctl_set_cpu_model(engine, model));
  check(uc_mem_map_ptr(engine, kSram.begin, kSram.bytes, UC_PROT_ALL, sram));
  check(uc_mem_map(engine, kFlash.begin, kFlash.bytes, UC_PROT_READ | UC_PROT_EXEC));
  // Plain memory, so that start-up code can set registers that the model ignores.
  check(
      uc_mem_map(engine, kSystemControl.begin, kSystemControl.bytes, UC_PROT_READ | UC_PROT_WRITE));
  constexpr std::uint32_t kCpuId = 0xE000'ED00;
  const std::uint32_t identity = core == Core::kCortexM4 ? 0x410F'C241 : 0x410C'C601;
  check(uc_mem_write(engine, kCpuId, &identity, sizeof identity));
}

void Cpu::load(std::uint32_t address, std::string_view bytes) {
  check(uc_mem_write(engine_.get(), address, bytes.data(), bytes.size()));
}

void Cpu::map_device(Region region, uc_cb_mmio_read_t reader, uc_cb_mmio_write_t writer,
                     void* context) {
  check(uc_mmio_map(engine_.get(), region.begin, region.bytes, reader, context, writer, context));
}

void Cpu::add_hook(int kinds, void* callback, void* context) {
  uc_hook handle = 0;
  // A range that begins after its end covers every address.
  check(uc_hook_add(engine_.get(), &handle, kinds, callback, context, 1, 0));
}

uc_err Cpu::run(std::uint32_t entry) { return uc_emu_start(engine_.get(), entry | 1, 0, 0, 0); }

void Cpu::stop() { uc_emu_stop(engine_.get()); }

void Cpu::keeping_registers(const std::function<void()>& work) {
  uc_context* saved = nullptr;
  check(uc_context_alloc(engine_.get(), &saved));
  const std::unique_ptr<uc_context, decltype(&uc_context_free)> owner(saved, uc_context_free);
  check(uc_context_save(engine_.get(), saved));
  work();
  check(uc_context_restore(engine_.get(), saved));
}

std::uint32_t Cpu::get(uc_arm_reg name) const {
  std::uint32_t value = 0;
  uc_reg_read(engine_.get(), name, &value);
  return value;
}

void Cpu::set(uc_arm_reg name, std::uint32_t value) { uc_reg_write(engine_.get(), name, &value); }

}  // namespace kilonet::simulator

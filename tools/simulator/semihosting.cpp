#include "semihosting.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>

namespace kilonet::simulator {
namespace {

constexpr std::uint16_t kTrap = 0xBEAB;  // BKPT 0xAB
constexpr std::uint32_t kWriteChar = 0x03;
constexpr std::uint32_t kWriteString = 0x04;
constexpr std::uint32_t kExit = 0x18;
constexpr std::uint32_t kApplicationExit = 0x20026;

char read_char(const Cpu& cpu, std::uint32_t address) {
  if (const auto character = cpu.read<char>(address)) return *character;
  throw std::runtime_error(fmt::format("printing from unmapped address {:#010x}", address));
}

}  // namespace

Semihosting serve_semihosting(Cpu& cpu) {
  const std::uint32_t pc = cpu.get(UC_ARM_REG_PC);
  if (cpu.read<std::uint16_t>(pc) != kTrap) throw std::runtime_error("processor exception");
  const std::uint32_t call = cpu.get(UC_ARM_REG_R0);
  std::uint32_t argument = cpu.get(UC_ARM_REG_R1);
  switch (call) {
    case kExit:
      return argument == kApplicationExit ? Semihosting::kExitedWithSuccess
                                          : Semihosting::kExitedWithFailure;
    case kWriteChar:
      std::putchar(read_char(cpu, argument));
      break;
    case kWriteString:
      while (const char character = read_char(cpu, argument++)) std::putchar(character);
      break;
    default:
      throw std::runtime_error(fmt::format("unsupported semihosting call {:#04x}", call));
  }
  cpu.set(UC_ARM_REG_PC, (pc + 2) | 1);
  return Semihosting::kResumed;
}

}  // namespace kilonet::simulator

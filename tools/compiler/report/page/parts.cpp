// Whether the model fits each PSoC 6.
#include <fmt/core.h>

#include <array>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "support/text.hpp"

namespace kilonet::compiler::page {
namespace {

struct Chip {
  const char* name;
  std::int64_t sram_kib;
  std::int64_t flash_kib;
};

/// CY_SRAM_SIZE and CY_FLASH_SIZE in the part headers of Infineon's mtb-pdl-cat1 3.21.1.
constexpr std::array<Chip, 6> kChips = {{{"CY8C6xx4", 128, 256},
                                         {"CY8C6xx6", 128, 512},
                                         {"CY8C6xx5", 256, 512},
                                         {"CY8C6xx7", 288, 1024},
                                         {"CY8C6xx8", 512, 1024},
                                         {"CY8C6xxA", 1024, 2048}}};

/// What Infineon's linker scripts leave free at the end of SRAM.
constexpr std::int64_t kReservedSram = 0x880;

std::string usage(std::int64_t needed, std::int64_t size, std::int64_t reserved) {
  const std::int64_t over = needed + reserved - size;
  const double share = percent(needed + reserved, size);
  const std::string amount = over > 0    ? in_bytes(over) + " over"
                             : share < 1 ? "&lt;1% of"
                                         : fmt::format("{:.0f}% of", share);
  return fmt::format("<div class='{}'>{} {}{}</div>", over > 0 ? "bad" : "good", amount,
                     in_bytes(size), bar(share));
}

}  // namespace

Needs needs_of(const Findings& findings) {
  const std::optional<Measurement>& measured = findings.measured;
  if (!measured) return {model_ram_bytes(findings.program), weight_bytes(findings.program)};
  return {measured->static_ram_bytes + measured->stack_bytes, measured->flash_bytes};
}

std::string parts_section(const Findings& findings) {
  const Needs needs = needs_of(findings);
  std::vector<Row> rows;
  for (const Chip& chip : kChips) {
    const std::int64_t sram = 1024 * chip.sram_kib;
    const std::int64_t flash = 1024 * chip.flash_kib;
    const bool has_room = needs.ram + kReservedSram <= sram && needs.flash <= flash;
    rows.push_back({chip.name,
                    !has_room           ? "<b class='verdict bad'>no</b>"
                    : findings.measured ? "<b class='verdict good'>fits</b>"
                                        : "<b class='verdict other'>maybe</b>",
                    usage(needs.ram, sram, kReservedSram), usage(needs.flash, flash, 0)});
  }
  return fmt::format(
      "<p>{} {} bytes of RAM and {} of flash{}. Your application comes on top. The SRAM shown "
      "includes {} bytes that the system keeps.</p>\n{}",
      findings.measured ? "Firmware with only this model takes" : "The model takes",
      with_commas(needs.ram), with_commas(needs.flash),
      findings.measured ? ", stack and code included" : ", without stack and code",
      with_commas(kReservedSram),
      table({{"Part", "part"}, {"Result", "result"}, {"SRAM", "usage"}, {"Flash", "usage"}}, rows));
}

}  // namespace kilonet::compiler::page

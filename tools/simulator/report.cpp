#include "report.hpp"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace kilonet::simulator {
namespace {

std::string profile_line(const FunctionCycles& function, std::uint64_t total) {
  const double percent = 100 * static_cast<double>(function.cycles) / static_cast<double>(total);
  return fmt::format("{:>12} {:5.1f}%  {}\n", function.cycles, percent, function.name);
}

nlohmann::ordered_json figures_of(const Firmware& firmware, const Run& run) {
  return {
      {"cycles", run.counts.cycles},
      {"instructions", run.counts.instructions},
      {"flash_stalls", run.counts.flash_stalls},
      {"stack_bytes", run.stack_bytes},
      {"static_ram_bytes", firmware.static_ram_bytes},
      {"flash_bytes", firmware.flash_bytes},
  };
}

}  // namespace

std::string format_summary(const Firmware& firmware, const Run& run) {
  return fmt::format(
      "modelled cycles {:>12}\n"
      "instructions    {:>12}\n"
      "flash stalls    {:>12} cycles\n"
      "RAM             {:>12} bytes ({} static + {} peak stack)\n"
      "flash           {:>12} bytes\n",
      run.counts.cycles, run.counts.instructions, run.counts.flash_stalls,
      firmware.static_ram_bytes + run.stack_bytes, firmware.static_ram_bytes, run.stack_bytes,
      firmware.flash_bytes);
}

std::string format_profile(const Firmware& firmware, const Run& run) {
  std::string text = fmt::format("{:>12} {:>6}  {}\n", "cycles", "share", "function");
  FunctionCycles rest{"(functions under 0.1% each)", 0};
  for (const FunctionCycles& function : profile(firmware, run.cycles_by_address)) {
    if (function.cycles * 1000 < run.counts.cycles) {
      rest.cycles += function.cycles;
    } else {
      text += profile_line(function, run.counts.cycles);
    }
  }
  if (rest.cycles > 0) text += profile_line(rest, run.counts.cycles);
  return text;
}

void write_json(const std::string& path, const std::vector<Image>& images,
                const std::vector<Run>& runs) {
  nlohmann::ordered_json figures = figures_of(images[0].firmware, runs[0]);
  if (images.size() > 1) figures["second"] = figures_of(images[1].firmware, runs[1]);
  std::ofstream file(path);
  file << figures.dump(2) << '\n';
  if (!file.flush()) throw std::runtime_error(path + ": cannot write the file");
}

}  // namespace kilonet::simulator

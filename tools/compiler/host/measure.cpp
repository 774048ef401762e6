#include "host/measure.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "emit/names.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

Command cross_compiler(Target core, const Command& user_flags) {
  Command command = split_words(
      "arm-none-eabi-g++ -mthumb -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections "
      "-nostartfiles --specs=nano.specs -Wl,--gc-sections -T psoc6.ld");
  command.push_back("-mcpu=" + name_of(core));
  if (core == Target::kCortexM4) {
    command.emplace_back("-mfpu=fpv4-sp-d16");
    // Given two float ABIs, GCC links the wrong C library.
    const auto is_abi = [](const std::string& flag) { return flag.rfind("-mfloat-abi=", 0) == 0; };
    if (std::none_of(user_flags.begin(), user_flags.end(), is_abi)) {
      command.emplace_back("-mfloat-abi=hard");
    }
  }
  const Path board = installed("share/kilonet/board");
  command.insert(command.end(), {"-I", board, "-L", board, board / "startup.cpp"});
  return command;
}

}  // namespace

Measurement measure(const Program& program, const HeaderOptions& options, const Command& flags,
                    bool by_step) {
  Measurement result;
  if (program.options.target == Target::kCortexM0Plus) result.core = program.options.target;
  const Workbench bench(program, options);
  const Path totals = bench.file("totals.json");
  // Each harness prints its counts, one to a line.
  const auto counts_of = [&](const std::string& harness) {
    const Path firmware = bench.build(cross_compiler(result.core, flags), harness, flags);
    const std::string printed = bench.call({installed("bin") / "kilonet-sim", firmware, "--quiet",
                                            "--core", name_of(result.core), "--json", totals},
                                           "build Kilonet with KILONET_BUILD_SIMULATOR on");
    std::vector<std::int64_t> counts;
    for (const std::string& count : split_words(printed)) counts.push_back(std::stoll(count));
    return counts;
  };

  result.cycles = counts_of("measure_model.cpp").at(0);
  const auto sizes = nlohmann::json::parse(read_file(totals));
  result.static_ram_bytes = sizes.at("static_ram_bytes");
  result.stack_bytes = sizes.at("stack_bytes");
  result.flash_bytes = sizes.at("flash_bytes");
  if (by_step) result.step_cycles = counts_of("measure_steps.cpp");
  return result;
}

}  // namespace kilonet::compiler

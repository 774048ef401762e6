// kilonet-sim: runs Cortex-M firmware and counts modelled cycles. See docs/simulator.md.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "firmware.hpp"
#include "machine.hpp"
#include "report.hpp"

namespace kilonet::simulator {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

struct Options {
  std::string firmware_path;
  std::optional<std::string> json_path;
  Chip chip;
  bool profile = false;
  bool quiet = false;
};

void declare_options(CLI::App& app, Options& options) {
  const std::map<std::string, Core> cores = {{"cortex-m4", Core::kCortexM4},
                                             {"cortex-m0plus", Core::kCortexM0Plus}};
  const auto set_core = [&options, cores](const std::string& name) {
    options.chip.core = cores.at(name);
  };
  app.add_option("firmware", options.firmware_path, "An executable linked with psoc6.ld")
      ->type_name("FIRMWARE.elf")
      ->required();
  app.add_option_function<std::string>("--core", set_core, "The core to model")
      ->check(CLI::IsMember(cores))
      ->default_str("cortex-m4");
  app.add_flag("--ideal-flash", options.chip.ideal_flash, "Give flash no wait states");
  app.add_flag("--profile", options.profile, "List modelled cycles by function");
  app.add_option("--json", options.json_path, "Write the figures to a file")->type_name("FILE");
  app.add_flag("--quiet", options.quiet, "Leave out the summary");
  app.set_version_flag("--version", "kilonet-sim " KILONET_VERSION);
}

void run_and_report(const Options& options) {
  const Firmware firmware = read_firmware(options.firmware_path);
  const Run run = simulate(firmware, options.chip);
  std::fflush(stdout);
  if (!options.quiet) fmt::print(stderr, "{}", format_summary(firmware, run));
  if (options.profile) fmt::print(stderr, "{}", format_profile(firmware, run));
  if (options.json_path) write_json(*options.json_path, firmware, run);
  if (!run.succeeded) throw std::runtime_error("the firmware exited with failure");
}

}  // namespace
}  // namespace kilonet::simulator

int main(int argc, char** argv) {
  namespace simulator = kilonet::simulator;
  try {
    CLI::App app("Runs Cortex-M firmware on a cycle model of a PSoC 6.", "kilonet-sim");
    simulator::Options options;
    simulator::declare_options(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : simulator::kWrongUsage;
    }
    simulator::run_and_report(options);
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "kilonet-sim: error: %s\n", error.what());
    return simulator::kFailure;
  }
}

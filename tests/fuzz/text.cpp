// Text files: a board's log, a file of options, and the recipe in an updatable header.
#include <sstream>

#include "cli/chip_options.hpp"
#include "cli/config_file.hpp"
#include "driver/recipe.hpp"
#include "kilonet/selftest/log.hpp"
#include "target.hpp"
#include "verify/device_log.hpp"

namespace kilonet::compiler {
namespace {

/// Each line also with the checksum that it needs.
void read_as_log(const std::string& text) {
  std::string log = text;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    log += fmt::format("{} *{:08x}\n", line, selftest::detail::checksum(line.data(), line.size()));
  runs_in(log);
}

/// With an option of each kind that the verbs have.
void read_as_options(const std::string& text) {
  Request request;
  std::vector<std::string> splits;
  std::string cores;
  CLI::App app;
  app.add_subcommand("run")->add_option("--input", request.inputs);
  CLI::App& verb = *app.add_subcommand("compile");
  verb.add_option("MODEL", request.model);
  verb.add_option("--output", request.output);
  verb.add_flag("--stream", request.stream);
  verb.add_option("--max-ram", request.schedule.max_ram)->transform(CLI::AsSizeValue(false));
  verb.add_option("--min-snr", request.thresholds.min_snr)->check(CLI::Range(-200.0, 200.0));
  verb.add_option("--input-shape", request.input_shapes);
  verb.add_option("--split", splits);
  verb.add_option("--cores", cores);
  verb.add_option("--offload-order", request.name);
  try {
    ConfigFile(verb).apply(file_of(text));
  } catch (const CLI::ValidationError&) {
    return;
  }
  if (!splits.empty()) unless_refused([&] { parse_split(splits, request.schedule.split); });
  if (!cores.empty()) unless_refused([&] { parse_cores(cores); });
  if (!request.name.empty()) unless_refused([&] { parse_weight_order(request.name); });
}

/// A recipe then compiles a model, as in `kilonet pack`.
void read_as_header(const std::string& text) {
  Request given;
  given.model = FIXTURES "/models/torch_dynamo_stream_gru/model.onnx";
  CompileOptions request = read_recipe(text, given).request;
  request.calibration = {FIXTURES "/models/torch_dynamo_stream_gru/input_0.npy"};
  Diagnostics diagnostics;
  compile_model(import_for(request), request, diagnostics);
}

}  // namespace

void fuzz(const std::string& bytes) {
  read_as_log(bytes);
  read_as_options(bytes);
  read_as_header(bytes);
}

}  // namespace kilonet::compiler

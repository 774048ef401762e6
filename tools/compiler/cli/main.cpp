// The command line. The status is 0 for success, 1 for a refusal and 2 for wrong usage.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "cli/verbs.hpp"
#include "emit/names.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

auto must_be(bool (*is_valid)(const std::string&), const char* rule) {
  return [=](const std::string& value) { return std::string(is_valid(value) ? "" : rule); };
}

void add_state_options(CLI::App& verb, Request& request) {
  CLI::Option* const stream =
      verb.add_flag("--stream", request.stream, "One run takes one time step of a recurrent model");
  CLI::Option* const state = verb.add_option("--state", request.state_pairs,
                                             "OUTPUT=INPUT: feed this output back as state")
                                 ->allow_extra_args(false);
  verb.add_option("--reset-every", request.schedule.reset_period,
                  "Reset the state after so many runs")
      ->check(CLI::Range(1, INT32_MAX));
  verb.add_flag("--stateless", request.stateless, "Start each run from the file's initial state")
      ->excludes(stream, state);
}

/// A verb that takes a model, and the options of `compile`.
CLI::App& add_model_verb(CLI::App& app, Request& request, const char* name, const char* summary) {
  std::map<std::string, Target> targets;
  for (const Target target : {Target::kPortable, Target::kCortexM4, Target::kCortexM0Plus}) {
    targets[name_of(target)] = target;
  }
  CLI::App& verb = *app.add_subcommand(name, summary);
  verb.add_option("MODEL", request.model, "A .tflite, .keras, .h5 or .onnx file")->required();
  verb.add_option("--name", request.name, "The header's namespace; by default from the file's name")
      ->check(
          must_be(is_namespace_name, "use a C++ name that starts with a letter and is not taken"));
  verb.add_option_function<std::string>(
          "--target",
          [&request, targets](const std::string& key) {
            request.schedule.target = targets.at(key);
          },
          "The core to tune for; cortex-m4 by default")
      ->check(CLI::IsMember(targets));
  verb.add_option("--weights-section", request.weights_section, "The linker section of the weights")
      ->check(must_be(is_section_name, "use only letters, digits, '.' and '_'"));
  verb.add_option("--input-shape", request.input_shapes,
                  "NAME=1,8,3: the sizes of an input that the file leaves open")
      ->allow_extra_args(false);
  verb.add_flag("--keep-io", request.schedule.keep_io,
                "Give inputs and outputs memory of their own");
  add_state_options(verb, request);
  return verb;
}

void add_verbs(CLI::App& app, Request& request) {
  const auto add_json = [&](CLI::App& verb) {
    verb.add_flag("--json", request.json, "Print JSON");
  };

  CLI::App& compiling = add_model_verb(app, request, "compile", "Write a model as a C++ header");
  compiling.add_option("-o,--output", request.header, "The header")->required();
  compiling.add_flag("--check", request.check, "Write nothing, and fail if the header is stale");
  compiling.callback([&] { compile(request); });

  CLI::App& inspecting = add_model_verb(app, request, "inspect", "Show layers, MACs and memory");
  add_json(inspecting);
  inspecting.callback([&] { inspect(request); });

  CLI::App& running = add_model_verb(app, request, "run", "Run the generated code on this machine");
  running.add_option("--input", request.inputs, "A .npy file for each input, a frame to a row")
      ->required()
      ->allow_extra_args(false);
  running.add_option("-o,--output", request.outputs, "A .npy file for each output")
      ->required()
      ->allow_extra_args(false);
  running.add_flag("--real", request.real_outputs, "Write real values as float32, not raw ones");
  running.callback([&] { run(request); });

  CLI::App& profiling = add_model_verb(app, request, "profile", "Show modelled cycles by layer");
  profiling.add_option("--cxxflags", request.cxxflags, "Flags after -O2, as in --cxxflags=-Os");
  add_json(profiling);
  profiling.callback([&] { profile(request); });

  CLI::App& listing = *app.add_subcommand("ops", "List the supported operators");
  add_json(listing);
  listing.callback([&] { list_operators(request); });
}

int run_command_line(int count, char** arguments) {
  Request request;
  CLI::App app("Compiles neural networks for microcontrollers.", "kilonet");
  app.set_version_flag("--version", "kilonet " KILONET_VERSION_TEXT);
  app.require_subcommand(0, 1);
  add_verbs(app, request);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return 2;
  }
  if (std::fflush(stdout) != 0) refuse("cannot write the report; check where the output goes");
  return 0;
}

}  // namespace
}  // namespace kilonet::compiler

int main(int count, char** arguments) try {
  return kilonet::compiler::run_command_line(count, arguments);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kilonet: error: %s\n", error.what());
  return 1;
}

// The options of every verb that takes a model.
#include <map>

#include "cli/chip_options.hpp"
#include "cli/config_file.hpp"
#include "cli/options.hpp"
#include "emit/names.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kSectionRule = "use only letters, digits, '.' and '_'";

auto must_be(bool (*is_valid)(const std::string&), const char* rule) {
  return [=](const std::string& value) { return std::string(is_valid(value) ? "" : rule); };
}

void add_state_options(CLI::App& verb, Request& request) {
  CLI::Option* const stream = verb.add_flag(
      "--stream", request.stream,
      "One run takes one time step, and the model keeps what it needs of earlier ones");
  verb.add_option("--time-axis", request.time_axis, "The inputs' axis of time, counted from 0")
      ->check(CLI::Range(0, 7))
      ->needs(stream);
  CLI::Option* const state = verb.add_option("--state", request.state_pairs,
                                             "OUTPUT=INPUT: feed this output back as state")
                                 ->allow_extra_args(false);
  verb.add_option_function<int>(
          "--reset-every",
          [&request](int runs) {
            request.schedule.reset_period = runs;
            request.runs_on = runs == 0;
          },
          "Reset the state after so many runs, or never; by default after a window that ends in an "
          "output")
      ->transform([](const std::string& text) {
        if (text != "never" && !CLI::Range(1, INT32_MAX)(text).empty())
          throw CLI::ValidationError("give a count of runs from 1, or never");
        return text == "never" ? "0" : text;
      })
      ->type_name("N|never");
  verb.add_flag("--stateless", request.stateless, "Start each run from the file's initial state")
      ->excludes(stream, state);
}

void add_plan_options(CLI::App& verb, ScheduleOptions& options) {
  static const std::map<std::string, Goal> kGoals = {
      {"balanced", Goal::kBalanced}, {"speed", Goal::kSpeed}, {"ram", Goal::kRam}};
  verb.add_option_function<std::string>(
          "--optimize", [&options](const std::string& goal) { options.goal = kGoals.at(goal); },
          "What counts most; balanced by default")
      ->check(CLI::IsMember(kGoals));
  verb.add_option(
          "--max-ram", options.max_ram,
          "The fastest plan whose model object and stack fit so many bytes, as 20000 or 20KiB")
      ->transform(CLI::AsSizeValue(false))
      ->check(CLI::Range(1, INT32_MAX));
  verb.add_flag("--keep-layers", options.keep_layers,
                "Fuse no layers and keep every channel, for taps");
  verb.add_flag("--keep-io", options.keep_io,
                "Inputs stay after a run, by default; =false lets it overwrite them, for less RAM");
  verb.add_flag("--updatable", options.updatable, "Let firmware load other weights");
}

/// An option whose value `take` may refuse.
template <typename Value, typename Take>
CLI::Option* add_parsed(CLI::App& verb, const char* name, Take take, const char* help) {
  const auto checked = [=](const Value& value) {
    try {
      take(value);
    } catch (const Refusal& refusal) {
      throw CLI::ValidationError(name, refusal.what());
    }
  };
  return verb.add_option_function<Value>(name, checked, help)->allow_extra_args(false);
}

void add_chip_options(CLI::App& verb, Request& request) {
  ScheduleOptions& options = request.schedule;
  CLI::Option* const split = add_parsed<std::vector<std::string>>(
      verb, "--split", [&options](const auto& choices) { parse_split(choices, options.split); },
      "TARGET=LAYERS: a group of layers for another core, as cortex-m0plus=0..2; auto; none");
  add_parsed<std::string>(
      verb, "--cores", [&options](const auto& text) { options.split.cores = parse_cores(text); },
      "The cores and their MHz; cortex-m4@100,cortex-m0plus@100 by default")
      ->needs(split);
  CLI::Option* const offload = verb.add_option("--offload", options.offload.lists,
                                               "Layers that an accelerator may take, or all")
                                   ->allow_extra_args(false);
  add_parsed<std::string>(
      verb, "--offload-order",
      [&options](const auto& text) { options.offload.weight_order = parse_weight_order(text); },
      "How their weights are stored; ohwi by default")
      ->needs(offload);
  verb.add_option("--offload-section", request.offload_section,
                  "The linker section of their weights")
      ->check(must_be(is_section_name, kSectionRule))
      ->needs(offload);
  if (verb.get_name() != "compile" && verb.get_name() != "inspect") return;
  verb.add_option("--custom", request.custom_operators,
                  "A custom operator that the firmware has a kernel for")
      ->allow_extra_args(false);
}

}  // namespace

void require_consistent(const Request& request) {
  const ScheduleOptions& options = request.schedule;
  const bool has_custom = !request.custom_operators.empty();
  if (options.updatable &&
      (options.split.is_asked() || !options.offload.lists.empty() || has_custom))
    throw CLI::ValidationError("--updatable excludes --split, --offload and --custom");
  if (request.stream && has_custom) throw CLI::ValidationError("--stream excludes --custom");
  if (request.quantises() && request.calibration.empty() && request.data.empty())
    throw CLI::ValidationError("an integer format needs samples; add --calibration DATA");
  if (!request.calibration.empty() && request.format.empty() && !request.quantises() &&
      request.emit != "ml-inference")
    throw CLI::ValidationError("--calibration has no use without a format; add --format");
  if (request.keeps_format && request.format.empty() && request.layer_formats.empty() &&
      request.emit != "ml-inference")
    throw CLI::ValidationError("--max-loss none has no use without a format; add --format");
  if (request.raw && request.quantises() && !request.data.empty() && request.inputs.empty() &&
      (request.calibration.empty() || request.calibration == request.data))
    throw CLI::ValidationError(
        "raw values cannot give a format its scales; add --calibration with real ones");
  require_consistent_training(request);
}

CLI::App& add_model_verb(CLI::App& app, Request& request, const Verb& words) {
  std::vector<std::string> targets;
  for (const Target target : kTargets) targets.emplace_back(name_of(target));
  CLI::App& verb = add_verb(app, words);
  // It comes first, so that it can add to all others.
  verb.add_option("--config", request.config,
                  "A file of options, as `target = cortex-m4`; flags override it")
      ->each([&verb](const std::string& path) { ConfigFile(verb).apply(path); });
  verb.add_option("MODEL", request.model, "A .tflite, .circle, .keras, .h5 or .onnx file")
      ->required();
  verb.add_option("--name", request.name, "The header's namespace; by default from the file's name")
      ->check(
          must_be(is_namespace_name, "use a C++ name that starts with a letter and is not taken"));
  verb.add_option_function<std::string>(
          "--target",
          [&request](const std::string& key) { request.schedule.target = target_named(key); },
          "The core to tune for; cortex-m4 by default")
      ->check(CLI::IsMember(targets));
  verb.add_option("--weights-section", request.weights_section, "The linker section of the weights")
      ->check(must_be(is_section_name, kSectionRule));
  verb.add_option("--input-shape", request.input_shapes,
                  "NAME=1,8,3: the sizes of an input that the file leaves open")
      ->allow_extra_args(false);
  verb.add_option("--signature", request.signature,
                  "Which signature of a .tflite file; serving_default by default");
  verb.add_flag_function(
      "--dump-graph",
      [&request](std::int64_t count) {
        if (count <= 0) return;
        request.after_pass = PassObserver([](std::string_view pass, const Graph& graph) {
          fmt::print(stderr, "{}", dump_after(pass, graph));
        });
      },
      "Print the graph after each pass, to stderr");
  verb.option_defaults()->group("Quantising");
  add_format_options(verb, request);
  verb.option_defaults()->group("Cycles and memory");
  add_plan_options(verb, request.schedule);
  verb.option_defaults()->group("State");
  add_state_options(verb, request);
  verb.option_defaults()->group("Several cores and accelerators");
  add_chip_options(verb, request);
  verb.option_defaults()->group("Options");
  verb.parse_complete_callback([&verb, &request] {
    require_effect(verb, request);
    require_consistent(request);
  });
  return verb;
}

}  // namespace kilonet::compiler

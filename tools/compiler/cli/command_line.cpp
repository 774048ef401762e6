#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "cli/options.hpp"
#include "driver/verbs.hpp"
#include "host/installation.hpp"
#include "report/terms.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

void print(const std::string& text) {
  fmt::print("{}", text);
  std::fflush(stdout);
}

void print_report(const std::string& report, const Request& request,
                  const Diagnostics& diagnostics) {
  if (!request.json) return print(report);
  Json json = Json::parse(report);
  json["notes"] = diagnostics.notes();
  print(dump(json));
}

void add_json(CLI::App& verb, Request& request) {
  verb.add_flag("--json", request.json, "Print JSON");
}

void add_verify_options(CLI::App& verb, Request& request) {
  Thresholds& thresholds = request.thresholds;
  verb.add_option("--data", request.data, "Samples to compare on, as for --calibration")
      ->allow_extra_args(false);
  verb.add_option("--min-snr", thresholds.min_snr, "Fail under this signal to noise, in dB")
      ->check(CLI::Range(-200.0, 200.0));
  verb.add_option("--min-accuracy", thresholds.min_accuracy, "Fail under this accuracy, in percent")
      ->check(CLI::Range(0.0, 100.0));
  verb.add_option("--min-agreement", thresholds.min_agreement,
                  "Fail if fewer percent of the classes are the float model's")
      ->check(CLI::Range(0.0, 100.0));
  verb.add_option("--max-drop", thresholds.max_drop,
                  "Fail if accuracy falls by more points against float")
      ->check(CLI::Range(0.0, 100.0));
}

void add_writing_verbs(CLI::App& app, Request& request, Diagnostics& diagnostics) {
  CLI::App& compiling =
      add_model_verb(app, request,
                     {"compile", "Write a model as a C++ header",
                      "model.keras --format int16x8 --calibration samples.csv -o model.hpp"});
  compiling.add_option("-o,--output", request.output, "The header, or with --emit the folder");
  compiling
      .add_option(
          "--bundle", request.bundle,
          "In its place, a folder that also gets the headers of Kilonet that the model needs")
      ->excludes("--output");
  compiling
      .add_option("--emit", request.emit,
                  "A C++ header, a C interface, Infineon's or Samsung's, or a self-test")
      ->check(CLI::IsMember({"header", "c", "ml-inference", "nnfw", "regression"}));
  compiling.add_option("--data", request.data, "The samples of a self-test")
      ->allow_extra_args(false);
  compiling
      .add_option("--max-samples", request.max_samples, "The most samples that a self-test holds")
      ->check(CLI::Range(1, INT32_MAX));
  compiling.add_flag("--check", request.check, "Write nothing, and fail if the header is stale");
  compiling.add_option("--depfile", request.depfile,
                       "Also write a rule for Make or Ninja, with each file that was read");
  add_raw_option(compiling, request);
  add_train_options(compiling, request.train);
  compiling.callback([&] {
    if (request.output.empty() && request.bundle.empty())
      throw CLI::RequiredError("--output or --bundle");
    compile(request, diagnostics);
  });

  CLI::App& packing = add_verb(app, {"pack", "Write a weight file for a deployed header",
                                     "kws_v2.tflite --for kws.hpp -o kws_v2.weights"});
  packing.add_option("MODEL", request.model, "A retrained model of the same shape")->required();
  packing.add_option("--for", request.deployed, "The header, compiled with --updatable")
      ->required();
  packing.add_option("-o,--output", request.output, "The weight file")->required();
  add_sample_options(packing, request);
  packing.parse_complete_callback([&] { require_effect(packing, request); });
  packing.callback([&] { pack(request, diagnostics); });
}

void add_examining_verbs(CLI::App& app, Request& request, Diagnostics& diagnostics) {
  CLI::App& inspecting = add_model_verb(
      app, request, {"inspect", "Show layers, MACs and memory", "kws.tflite --optimize ram"});
  add_train_options(inspecting, request.train);
  add_json(inspecting, request);
  inspecting.add_flag("--weights", request.with_weights, "With each layer's weights and bias")
      ->needs("--json");
  inspecting.callback([&] {
    if (request.with_weights) request.schedule.show_layers();
    print_report(inspect(request, diagnostics), request, diagnostics);
  });

  CLI::App& running = add_model_verb(app, request,
                                     {"run", "Run the generated code on this machine",
                                      "kws.tflite --input in.npy --output out.npy"});
  running.add_option("--input", request.inputs, "A .npy file for each input, a frame to a row")
      ->required()
      ->allow_extra_args(false);
  running.add_option("-o,--output", request.outputs, "A .npy file for each output")
      ->required()
      ->allow_extra_args(false);
  add_raw_option(running, request);
  running.add_flag("--real", request.real_outputs, "Write real values as float32, not raw ones");
  running.add_option("--dump-layers", request.dump_layers, "A folder for each layer's output");
  running.callback([&] {
    if (!request.dump_layers.empty()) request.schedule.show_layers();
    run(request, diagnostics);
  });

  CLI::App& verifying =
      add_model_verb(app, request,
                     {"verify", "Compare the generated code with the float model",
                      "model.keras --format int8 --calibration train.csv --data test.csv"});
  add_verify_options(verifying, request);
  add_raw_option(verifying, request);
  add_json(verifying, request);
  verifying.add_option("--device-log", request.device_log,
                       "The serial log of a self-test, to compare with this machine");
  verifying.callback([&] {
    request.schedule.split = {};  // It changes no value.
    const auto verify = request.device_log.empty() ? verify_model : verify_device;
    const Verification result = verify(request, diagnostics);
    print_report(result.report, request, diagnostics);
    if (!result.failure.empty()) throw Refusal(result.failure);
  });

  CLI::App& reporting = add_model_verb(
      app, request, {"report", "Write an HTML page about a model", "kws.tflite -o kws.html"});
  reporting.add_option("-o,--output", request.output, "The page")->required();
  reporting.add_option("--data", request.data, "Samples to measure the quantisation error on")
      ->allow_extra_args(false);
  add_raw_option(reporting, request);
  reporting.callback([&] {
    request.schedule.split = {};  // The page shows one core.
    report(request, diagnostics);
  });

  CLI::App& profiling = add_model_verb(
      app, request,
      {"profile", "Show modelled cycles by layer", "kws.tflite --target cortex-m0plus"});
  profiling.add_option("--cxxflags", request.cxxflags, "Flags after -O2, as in --cxxflags=-Os");
  profiling
      .add_option("--trace", request.trace, "A file for the cores' timeline, as a Chrome trace")
      ->needs("--split");
  add_train_options(profiling, request.train);
  add_json(profiling, request);
  profiling.callback([&] { print_report(profile(request, diagnostics), request, diagnostics); });
}

void add_training_verbs(CLI::App& app, Request& request, Diagnostics& diagnostics) {
  CLI::App& training =
      add_model_verb(app, request,
                     {"train", "Train as the device would, on this machine",
                      "kws.tflite --train 1 --data owner.npz --epochs 10 --checkpoint learnt.bin"});
  add_train_options(training, request.train);
  add_course_options(training, request);
  add_raw_option(training, request);
  training.parse_complete_callback([&] {
    require_effect(training, request);
    if (!request.train.is_asked()) request.train.layers = {"metadata"};
    require_consistent(request);
  });
  training.callback([&] { train_model(request, diagnostics, print); });

  CLI::App& exporting =
      add_model_verb(app, request,
                     {"export", "Write a model with what it has learnt",
                      "kws.tflite --checkpoint learnt.bin --data owner.npz -o owner.tflite"});
  exporting.add_option("--checkpoint", request.checkpoint, "A file, or a copy of the flash rows")
      ->required();
  exporting
      .add_option("-o,--output", request.output,
                  "A .tflite or .circle file as the model is, or .npz")
      ->required();
  exporting
      .add_option("--data", request.data,
                  "Samples to fit an int8 head's ranges to, and to measure its error on")
      ->allow_extra_args(false);
  add_raw_option(exporting, request);
  hide_idle_options_of_export(exporting);
  exporting.parse_complete_callback([&] { require_effect(exporting, request); });
  exporting.callback([&] { print(export_model(request, diagnostics)); });
}

void add_modelless_verbs(CLI::App& app, Request& request, FeaturesRequest& features,
                         Diagnostics& diagnostics) {
  CLI::App& listening =
      add_verb(app, {"features", "Turn WAV files into the features that firmware computes",
                     "recordings --preset tf --frame 512 --hop 160 --bands 40 -o train.npz"});
  add_features_options(listening, features);
  listening.callback([&] { print(write_features(features, diagnostics)); });

  CLI::App& listing = add_verb(app, {"ops", "List the supported operators", "--json"});
  add_json(listing, request);
  listing.add_flag("--markdown", request.markdown, "As a page of the manual")->excludes("--json");
  listing.callback([&] { print(list_operators(request)); });
}

/// An earlier flush may have failed, and left nothing for this one.
void require_printed() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    refuse("cannot write the report; check where the output goes, and that there is room");
}

}  // namespace

int run_command_line(int count, char** arguments) {
  Request request;
  FeaturesRequest features;
  Diagnostics diagnostics(
      [](const std::string& note) { fmt::print(stderr, "kilonet: note: {}\n", note); });
  CLI::App app("Compiles neural networks for microcontrollers.", "kilonet");
  app.set_version_flag("--version", "kilonet " KILONET_VERSION_TEXT);
  app.add_flag_callback(
      "--include-dir", [] { throw CLI::CallForVersion(library_folder(), 0); },
      "Print the folder of Kilonet's headers, for -I");
  app.require_subcommand(0, 1);
  app.footer("`kilonet VERB --help` lists a verb's options, with an example.");
  add_writing_verbs(app, request, diagnostics);
  add_examining_verbs(app, request, diagnostics);
  add_training_verbs(app, request, diagnostics);
  add_modelless_verbs(app, request, features, diagnostics);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) != 0) return 2;
    require_printed();
    return 0;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return 2;
  }
  require_printed();
  return 0;
}

}  // namespace kilonet::compiler

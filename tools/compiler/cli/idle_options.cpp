// An option that can have no effect on a command is wrong usage. A file of options may hold it.
#include <algorithm>
#include <set>

#include "cli/options.hpp"
#include "host/workbench.hpp"

namespace kilonet::compiler {
namespace {

struct Idleness {
  bool holds;
  /// With spaces between them.
  const char* options;
  /// What follows "--option has no effect".
  const char* reason;
};

/// Of its model, `export` needs only to know how to read it.
bool serves_export(const std::string& option) {
  static const std::set<std::string> kOptions = {
      "--help",         "--config",      "MODEL",    "--input-shape", "--signature",
      "--state",        "--checkpoint",  "--output", "--data",        "--labels",
      "--label-column", "--header-rows", "--raw"};
  return kOptions.count(option) != 0;
}

std::vector<Idleness> idle_for_samples(const std::string& verb, const Request& request) {
  const bool has_data = !request.data.empty();
  const bool calibrates_on_data = request.quantises() && request.calibration.empty();
  const bool records = request.emit == "regression" || request.emit == "ml-inference";
  const bool is_self_test = request.emit == "regression" || !request.device_log.empty();
  const bool scores =
      verb == "verify" || verb == "report" || verb == "train" || verb == "export" || verb == "pack";
  const bool bounds_accuracy =
      request.max_loss && request.max_loss->max_drop &&
      (!has_data || calibrates_on_data || request.calibration == request.data);
  return {
      {verb == "compile" && !records && !calibrates_on_data, "--data",
       "here, where it is neither calibrated on nor held in a self-test; drop it"},
      {!records, "--max-samples", "without samples to hold; drop it, or add --emit regression"},
      {!has_data && request.calibration.empty(), "--labels --label-column --header-rows",
       "without a file of samples; drop it"},
      {(!scores || is_self_test) && !bounds_accuracy, "--labels",
       "where no accuracy is measured; drop it"},
      {verb != "run" && !has_data, "--raw", "without --data; samples for --calibration are real"},
      {request.emit == "ml-inference", "--raw", "on four formats at once; give real values"}};
}

std::vector<Idleness> idle_for_code(const std::string& verb, const Request& request) {
  const bool is_whole = !request.schedule.split.is_asked();
  return {
      {verb == "train", "--name --weights-section", "on training, which writes no header; drop it"},
      {verb == "verify" && !is_whole, "--split", "on any value; drop it"},
      {verb == "report" && !is_whole, "--split",
       "on the page, which shows one core; drop it, or use `kilonet profile`"},
      {!request.quantises(), "--port-scales",
       "without an integer format; drop it, or add --format"},
      {is_whole, "--cores --trace", "on one core; drop it, or give --split a group"},
      {request.with_weights || !request.dump_layers.empty(), "--max-ram --split",
       "where each layer is shown alone; drop it"},
      {(request.emit == "ml-inference" || request.emit == "nnfw") && !request.schedule.keep_io,
       "--keep-io", "on this interface, which works on a copy of the input; drop it"},
      {verb != "profile" && !request.schedule.split.is_auto, "--cores",
       "on groups that are named; drop it, or give --split auto"},
      {request.schedule.max_ram > 0 && request.schedule.goal != Goal::kSpeed, "--optimize",
       "beside --max-ram, which takes the fastest plan that fits; drop one of them"},
      {request.check, "--depfile", "with --check, which writes nothing; drop it"}};
}

bool reads_csv(const Request& request) {
  return std::any_of(request.calibration.begin(), request.calibration.end(), is_text_file) ||
         std::any_of(request.data.begin(), request.data.end(), is_text_file) ||
         std::any_of(request.validation.begin(), request.validation.end(), is_text_file);
}

}  // namespace

void hide_idle_options_of_export(CLI::App& verb) {
  for (CLI::Option* const option : verb.get_options()) {
    if (serves_export(option->get_name())) continue;
    option->group("");
    for (CLI::Option* const other : option->get_excludes()) other->remove_excludes(option);
  }
}

void require_effect(const CLI::App& verb, const Request& request) {
  std::set<std::string> typed;
  for (const CLI::Option* const option : verb.parse_order()) {
    // A hidden option does not tell its name by get_name().
    if (!option->get_lnames().empty()) typed.insert("--" + option->get_lnames()[0]);
  }
  const auto reject = [&](const std::string& option, const char* reason) {
    if (typed.count(option) != 0) throw CLI::ValidationError(option + " has no effect " + reason);
  };
  for (const std::string& option : typed) {
    if (verb.get_name() == "export" && !serves_export(option))
      reject(option, "on export, which writes the model in its file's own formats; drop it");
  }
  for (const auto idle_for : {idle_for_samples, idle_for_code}) {
    for (const Idleness& idleness : idle_for(verb.get_name(), request)) {
      for (const std::string& option : split_words(idleness.holds ? idleness.options : ""))
        reject(option, idleness.reason);
    }
  }
  for (const char* const option : {"--label-column", "--header-rows"}) {
    if (typed.count(option) != 0 && !reads_csv(request))
      reject(option, "on .npy and .npz files; drop it");
  }
}

}  // namespace kilonet::compiler

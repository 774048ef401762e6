#include "cli/sample_options.hpp"

#include <map>
#include <regex>

#include "cli/options.hpp"
#include "support/refusal.hpp"
#include "train/cut.hpp"

namespace kilonet::compiler {
namespace {

void choose_label_column(const std::string& text, CsvOptions& options) {
  const std::map<std::string, int> words = {{"first", 1}, {"last", -1}, {"none", 0}};
  if (words.count(text) != 0) {
    options.label_column = words.at(text);
  } else if (std::regex_match(text.substr(0, 10), std::regex(R"([1-9]\d{0,8})"))) {
    options.label_column = std::stoi(text);
  } else if (text.find_first_not_of("-0123456789") != std::string::npos) {
    options.label_name = text;
  } else {
    throw CLI::ValidationError("--label-column",
                               "give first, last, none, a name, or a column counted from 1");
  }
}

/// Under --reset-every the rows are one recording, with the header's resets and no other.
SampleUse use_by_run(const Request& request, const Imported& imported) {
  return {classes_of(imported.graph),
          request.chooses_resets() ? FreshRows::kNone : FreshRows::kWindows, imported.reset_period};
}

/// Of samples for `imported.graph`, which takes whole windows if its program keeps ring buffers.
SampleUse use_by_graph(const Request& request, const Imported& imported, bool labels_part_rows) {
  SampleUse use = use_by_run(request, imported);
  if (imported.stream) {
    const bool is_in_step = !request.chooses_resets() || use.reset_period == window_of(imported);
    return {use.classes, is_in_step ? FreshRows::kAll : FreshRows::kNone};
  }
  if (labels_part_rows && imported.carries_unasked && request.state_pairs.empty() &&
      !request.chooses_resets())
    use.fresh_rows = FreshRows::kLabelled;
  return use;
}

}  // namespace

void add_sample_options(CLI::App& verb, Request& request) {
  verb.add_option("--calibration", request.calibration,
                  "Samples to quantise with: .npz, CSV, or a .npy for each input")
      ->allow_extra_args(false);
  verb.add_option("--labels", request.labels,
                  "The samples' labels, if they have a file of their own");
  verb.add_option_function<std::string>(
      "--label-column",
      [&request](const std::string& text) { choose_label_column(text, request.csv); },
      "Of a CSV file: first, last, none, its name, or a number from 1");
  verb.add_option("--header-rows", request.csv.header_rows, "The rows above a CSV file's samples")
      ->check(CLI::Range(0, INT32_MAX));
}

void add_raw_option(CLI::App& verb, Request& request) {
  verb.add_flag("--raw", request.raw,
                std::string(verb.get_name() == "run" ? "--input" : "--data") +
                    " holds the integers of the quantised input, not real values");
}

int classes_of(const Graph& graph) {
  const int size = graph.tensors[graph.outputs[0]].size();
  if (size > 1) return size;
  try {
    const auto* ending = std::get_if<op::Unary>(&last_layer(graph).operation);
    return ending != nullptr && ending->function == Function::kLogistic ? 2 : 0;
  } catch (const Refusal&) {
    return 0;  // No layer computes the output.
  }
}

/// A model that was made to carry state needs the ranges which that state reaches as it runs on.
Samples calibration_samples(const Request& request, const Imported& imported) {
  const bool is_data = request.calibration.empty() || request.calibration == request.data;
  return {{is_data ? request.data : request.calibration,
           is_data || request.data.empty() ? request.labels : "", request.csv},
          imported.inputs,
          use_by_graph(request, imported, !imported.has_deliberate_state)};
}

Samples comparison_samples(const Request& request, const Imported& imported) {
  const SampleUse use = use_by_graph(request, imported, true);
  Samples samples(
      {request.data.empty() ? request.calibration : request.data, request.labels, request.csv},
      imported.inputs, use);
  if (use.fresh_rows == FreshRows::kLabelled && samples.has_labels()) {
    fmt::print(stderr,
               "kilonet: note: each labelled sample starts afresh, as after reset(); if the rows "
               "are one recording, add --reset-every never\n");
  }
  return samples;
}

Samples self_test_samples(const Request& request, const Imported& imported) {
  return {{request.data, "", request.csv}, imported.run_inputs, use_by_run(request, imported)};
}

}  // namespace kilonet::compiler

#include <map>
#include <regex>

#include "cli/options.hpp"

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

}  // namespace kilonet::compiler

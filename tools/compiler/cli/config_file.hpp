// Options from a file of "key = value" lines.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>
#include <sstream>
#include <string>

#include "data/csv_fields.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

/// CLI11 parses each statement. It cannot tell lines, so they are counted here.
class ConfigFile {
 public:
  explicit ConfigFile(CLI::App& verb) : verb_(verb) {}

  /// Gives the verb each option that the command line has not.
  void apply(const std::string& path) {
    std::size_t line = 0;
    try {
      Lines lines(path, "this is not text in UTF-8; save it so");
      while (const std::optional<std::string> first = lines.next()) {
        line = lines.number();
        std::string statement = without_comment(*first);
        const bool is_list = value_of(statement).rfind('[', 0) == 0;
        while (is_list && statement.back() != ']') {
          const std::optional<std::string> more = lines.next();
          if (!more) refuse("this list has no end; close it with ]");
          statement += without_comment(*more);
        }
        if (!statement.empty()) take(statement);
      }
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(line == 0 ? path : fmt::format("{}, line {}", path, line),
                                 error.what());
    }
  }

 private:
  /// CLI11 would end a value at a # in quotes too.
  static std::string without_comment(const std::string& line) {
    std::size_t end = 0;
    while (end < line.size() && line[end] != '#') {
      const bool is_quote = line[end] == '"' || line[end] == '\'';
      const std::size_t closing = is_quote ? line.find(line[end], end + 1) : std::string::npos;
      end = (closing == std::string::npos ? end : closing) + 1;
    }
    return CLI::detail::trim_copy(line.substr(0, end));
  }

  static std::string value_of(const std::string& statement) {
    const std::size_t equals = statement.find('=');
    return equals == std::string::npos ? "true"
                                       : CLI::detail::trim_copy(statement.substr(equals + 1));
  }

  /// Only a list has several values, so `input-shape = x=1,8,3` needs no quotes.
  static std::vector<std::string> values_of(const std::string& statement) {
    const std::string value = value_of(statement);
    if (value.empty()) refuse("the value is missing; write it after the =");
    if (value.find_first_of("[\"'") != 0) return {value};
    if (value.front() != '[' && (value.size() < 2 || value.back() != value.front()))
      refuse("the value does not end with its quote; write one value, or a list in [ ]");
    CLI::ConfigTOML parser;
    parser.comment('\0');
    std::istringstream text("key = " + value);
    return parser.from_config(text).at(0).inputs;
  }

  static CLI::Option* find(CLI::App& verb, const std::string& key) {
    return verb.get_option_no_throw(key == "model" ? "MODEL" : "--" + key);
  }

  bool is_on_the_line(const std::string& key) const {
    const CLI::Option* const option = find(verb_, key);
    return option != nullptr && option->count() > 0 && taken_.count(option) == 0;
  }

  void take(const std::string& statement) {
    std::string key = CLI::detail::trim_copy(statement.substr(0, statement.find('=')));
    key.erase(0, key.find_first_not_of('-'));
    std::replace(key.begin(), key.end(), '_', '-');
    const auto has_key = [&](CLI::App* verb) { return find(*verb, key) != nullptr; };
    if (key == "config" || key == "help" || verb_.get_parent()->get_subcommands(has_key).empty())
      refuse("{} is no option; `kilonet compile --help` lists them", literal(key));
    // One file serves all verbs, and its `output` is the header.
    CLI::Option* const option = find(verb_, key);
    if (option == nullptr || (key == "output" && verb_.get_name() != "compile")) return;
    if ((key == "output" || key == "bundle") &&
        is_on_the_line(key == "output" ? "bundle" : "output"))
      return;
    if (is_on_the_line(key)) return;
    const bool is_flag = option->get_expected_min() == 0;
    if (!is_flag && statement.find('=') == std::string::npos)
      refuse("the value is missing; write it as {} = VALUE", key);
    std::vector<std::string> values = values_of(statement);
    const bool is_one_shape =
        key == "input-shape" && value_of(statement).find('=') == std::string::npos;
    if (!values.empty() && (key == "cores" || is_one_shape)) values = {CLI::detail::join(values)};
    // A flag that is off, as by default, must not count as given, or it would exclude others.
    if (values.empty() || (is_flag && is_false(values) && key != "keep-io")) return;
    taken_.insert(option);
    option->add_result(values)->run_callback();
  }

  static bool is_false(const std::vector<std::string>& values) {
    bool value = true;
    if (values.size() > 1 || !CLI::detail::lexical_cast(values[0], value))
      refuse("{} is neither true nor false", literal(values.back()));
    return !value;
  }

  CLI::App& verb_;
  std::set<const CLI::Option*> taken_;
};

}  // namespace kilonet::compiler

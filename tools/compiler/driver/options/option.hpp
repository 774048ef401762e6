// The table of options. Each is declared once, for the command line and for the file of options.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/request.hpp"

namespace kilonet::compiler {

/// Each is one bit, so that a set of them is a mask.
enum Verb : unsigned {
  kCompileVerb = 1U << 0,
  kPackVerb = 1U << 1,
  kInspectVerb = 1U << 2,
  kRunVerb = 1U << 3,
  kVerifyVerb = 1U << 4,
  kReportVerb = 1U << 5,
  kProfileVerb = 1U << 6,
  kTrainVerb = 1U << 7,
  kExportVerb = 1U << 8,
  kFeaturesVerb = 1U << 9,
  kOpsVerb = 1U << 10,
};
using Verbs = unsigned;

/// Those that take the options of `compile`.
inline constexpr Verbs kCompilingVerbs =
    kCompileVerb | kInspectVerb | kRunVerb | kVerifyVerb | kReportVerb | kProfileVerb | kTrainVerb;

/// What a typed source, such as TOML, may give. Any option also takes its value as text.
enum class OptionType {
  kFlag,
  kInteger,
  kNumber,
  kText,
  /// A list of integers is one value.
  kShape,
};

/// An option's values, each as the command line spells it.
using OptionValues = std::vector<std::string>;

/// How an option's values reach a request.
struct OptionBinding {
  OptionType type;
  /// For help, as "INT" or "{speed,ram}".
  std::string hint;
  bool is_list;
  /// Refuses a bad value.
  std::function<void(Request&, const OptionValues&)> set;
};

enum class Presence { kOptional, kRequired, kPositional };

struct Option {
  /// Without dashes. Two rows may have one name, if they share no verb.
  std::string name;
  Verbs verbs;
  OptionBinding binding;
  std::string help;
  /// A positional one is required too.
  Presence presence = Presence::kOptional;
  /// On the command line, as "-o".
  std::string alias = {};
  /// Its heading in help.
  std::string group = {};

  bool is_for(Verb verb) const { return (verbs & verb) != 0; }
  /// As "--target" or "MODEL".
  std::string spelling() const;
};

/// In the order of help.
const std::vector<Option>& option_table();

/// Null if none of these verbs takes it.
const Option* find_option(const std::string& name, Verbs verbs);

/// An option with the values that it was given.
struct Setting {
  const Option* option;
  OptionValues values;
  /// As "net.toml, line 3", if a file gave it.
  std::string place = {};
};

}  // namespace kilonet::compiler

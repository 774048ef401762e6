#pragma once

#include <string>
#include <vector>

#include "driver/options/option.hpp"

namespace kilonet::compiler {

/// What a TOML file of options gives to this verb, in the order of its lines. One file serves all
/// verbs, so the keys of others are skipped. A refusal names the file and the line.
std::vector<Setting> settings_in_file(const std::string& path, Verb verb);

}  // namespace kilonet::compiler

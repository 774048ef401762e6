// The names that a user gives a generated header. They become code, so they are checked.
#pragma once

#include <string>

#include "target/target.hpp"

namespace kilonet::compiler {

bool is_namespace_name(const std::string& name);

/// A namespace from a file's name without its extension: "kws-v2" gives "kws_v2".
std::string namespace_from(const std::string& stem);

bool is_section_name(const std::string& name);

}  // namespace kilonet::compiler

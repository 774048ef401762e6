#pragma once

#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

/// A rule in the syntax of Make, which Ninja and CMake read too. Its paths are absolute.
std::string make_rule(const std::vector<Path>& written, const std::vector<Path>& read);

}  // namespace kilonet::compiler

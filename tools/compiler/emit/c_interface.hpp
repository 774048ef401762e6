#pragma once

#include <vector>

#include "emit/header.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

/// NAME_c.h for a C application, NAME_c.cpp behind it, and the model as NAME.hpp.
std::vector<File> emit_c_interface(const Program& program, const HeaderOptions& options);

/// The inline namespace of a header from emit_header. Code that names it builds with no other.
std::string identity_of(const std::string& header);

}  // namespace kilonet::compiler

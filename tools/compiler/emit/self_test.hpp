#pragma once

#include <vector>

#include "emit/header.hpp"
#include "emit/recording.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

/// NAME_self_test.h for C or C++, NAME_self_test.cpp with the samples, and the model as NAME.hpp.
std::vector<File> emit_self_test(const Program& program, const HeaderOptions& options,
                                 const Recording& recording);

}  // namespace kilonet::compiler

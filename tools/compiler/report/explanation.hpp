#pragma once

#include <string>

#include "report/reports.hpp"

namespace kilonet::compiler {

/// What `inspect` shows, and for each step its kernel, its estimate and the kernels that lost.
std::string explain_report(const Program& program, Style style);

}  // namespace kilonet::compiler

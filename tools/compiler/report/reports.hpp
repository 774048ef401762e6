// What `inspect`, `profile` and `ops` print.
#pragma once

#include <string>

#include "host/measure.hpp"
#include "schedule/program.hpp"

namespace kilonet::compiler {

enum class Style { kText, kJson };

std::string inspect_report(const Program& program, Style style);
std::string profile_report(const Program& program, const Measurement& measured, Style style);
std::string operators_report(Style style);

}  // namespace kilonet::compiler

// What `inspect`, `profile` and `ops` print.
#pragma once

#include <string>

#include "host/measure.hpp"
#include "report/terms.hpp"
#include "schedule/program.hpp"

namespace kilonet::compiler {

enum class Style { kText, kJson };

/// What `inspect --json` prints.
Json summary_of(const Program& program);

std::string inspect_report(const Program& program, Style style);
/// The same in JSON, with the weights and the bias of each step.
std::string weights_report(const Program& program);
std::string profile_report(const Program& program, const Measurement& measured, Style style);
std::string split_profile_report(const Program& program, const SplitMeasurement& measured,
                                 Style style);
std::string operators_report(Style style);

/// The page docs/operators.md.
std::string operators_page();

}  // namespace kilonet::compiler

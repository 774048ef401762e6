// The values of the options for several cores and for accelerators. Each refuses a bad one.
#pragma once

#include <string>
#include <vector>

#include "schedule/options.hpp"

namespace kilonet::compiler {

/// Each is "TARGET=LAYERS", or the only one is "auto".
void parse_split(const std::vector<std::string>& choices, SplitOptions& split);

/// As "cortex-m4@150,cortex-m0plus@75".
std::vector<CoreClock> parse_cores(const std::string& text);

/// As "hwio".
AxisOrder parse_weight_order(const std::string& text);

}  // namespace kilonet::compiler

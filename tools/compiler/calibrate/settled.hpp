#pragma once

#include <vector>

#include "calibrate/format.hpp"

namespace kilonet::compiler {

/// The formats of a deployed model, for a retrained one to take.
struct SettledFormats {
  Mix mix;
  std::vector<int> q_counts;
};

}  // namespace kilonet::compiler

// The folder mtb_ml_regression_data: samples and their classes, in Infineon's layout.
#pragma once

#include <string>
#include <vector>

#include "emit/ml_arrays.hpp"
#include "schedule/program.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

/// One call of Inference.
struct MlFrame {
  Floats input;
  /// An index into the output.
  int expected_class = 0;
};

/// The integer samples have the Q of each format's own input.
std::vector<File> ml_regression_files(const std::string& name, const ByMlFormat<Program>& programs,
                                      const std::vector<MlFrame>& frames);

}  // namespace kilonet::compiler

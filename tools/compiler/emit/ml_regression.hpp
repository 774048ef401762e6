// The folder mtb_ml_regression_data: samples and what the float model makes of them.
#pragma once

#include <string>
#include <vector>

#include "emit/ml_arrays.hpp"

namespace kilonet::compiler {

/// One call of Inference.
struct MlFrame {
  Floats input;
  /// Of the float model.
  Floats output;
};

/// The integer samples have the Q of each format's own input.
std::vector<File> ml_regression_files(const std::string& name, const MlVariants& variants,
                                      const std::vector<MlFrame>& frames);

}  // namespace kilonet::compiler

// The sample files that a request names, as its model reads them.
#pragma once

#include "cli/pipeline.hpp"

namespace kilonet::compiler {

/// Those that a label can name, or 0 if the first output is one number of any size.
int classes_of(const Graph& graph);

/// Those of --calibration, or else of --data.
Samples calibration_samples(const Request& request, const Imported& imported);

/// Those of --data, or else of --calibration.
Samples comparison_samples(const Request& request, const Imported& imported);

/// Those of --data, a run at a time.
Samples self_test_samples(const Request& request, const Imported& imported);

}  // namespace kilonet::compiler

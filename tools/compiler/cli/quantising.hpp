// Gives a float model its formats, and holds a model to a bound.
#pragma once

#include <string>
#include <vector>

#include "cli/pipeline.hpp"

namespace kilonet::compiler {

Quantised quantise(const Imported& imported, const Samples& samples, const Request& request);

/// The losses are those of the steps of `program`, which keeps every layer.
struct ByLayer {
  Program program;
  Comparison comparison;
};
ByLayer compare_by_layer(const Compiled& compiled, const Samples& samples, const Request& request);

/// A sentence for each threshold that is missed. Refuses one that the samples cannot test.
std::vector<std::string> shortfalls(const Comparison& comparison, const Thresholds& thresholds);

}  // namespace kilonet::compiler

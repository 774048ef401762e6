// From a model's file to a program: what every verb starts with.
#pragma once

#include <string>
#include <vector>

#include "cli/request.hpp"
#include "verify/comparison.hpp"

namespace kilonet::compiler {

/// A model in its own numbers, simplified.
struct Imported {
  Graph graph;
  HeaderOptions options;
  /// Those of `graph`.
  std::vector<SampleInput> inputs;
  /// Whether the file itself has state, and the user may not know.
  bool carries_unasked;
  /// If the graph still takes whole windows, how its program is to stream.
  std::optional<StreamOptions> stream = {};
  /// Those of the program.
  std::vector<SampleInput> run_inputs = {};
};

struct Compiled {
  Quantised model;
  Program program;
};

Imported import_for(const Request& request);
Compiled compile_model(const Imported& imported, const Request& request);

/// The losses are those of the steps of `program`, which keeps every layer.
struct ByLayer {
  Program program;
  Comparison comparison;
};
ByLayer compare_by_layer(const Compiled& compiled, const Samples& samples, const Request& request);

/// A sentence for each threshold that is missed. Refuses one that the samples cannot test.
std::vector<std::string> shortfalls(const Comparison& comparison, const Thresholds& thresholds);

}  // namespace kilonet::compiler

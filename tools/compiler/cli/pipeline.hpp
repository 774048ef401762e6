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
  std::vector<SampleInput> inputs;
  /// Whether the file itself has state, and the user may not know.
  bool carries_unasked;
};

struct Compiled {
  Quantised model;
  Program program;
};

Imported import_for(const Request& request);
Compiled compile_model(const Imported& imported, const Request& request);

/// A sentence for each threshold that is missed. Refuses one that the samples cannot test.
std::vector<std::string> shortfalls(const Comparison& comparison, const Thresholds& thresholds);

}  // namespace kilonet::compiler

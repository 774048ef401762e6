#pragma once

#include <string>
#include <vector>

#include "host/harness_process.hpp"

namespace kilonet::compiler {

/// The real values of one run: the inputs as the model rounded them, each step's first output, and
/// the model's outputs.
struct Trace {
  std::vector<Floats> inputs;
  std::vector<Floats> steps;
  std::vector<Floats> outputs;
};

/// A generated model that runs on this machine, in a process of its own, one run at a time.
class LiveModel {
 public:
  explicit LiveModel(const Program& program);

  Trace run(const std::vector<Floats>& inputs, bool resets);
  /// The raw bytes of the same tensors, in that order.
  std::vector<std::string> run_raw(const std::vector<Floats>& inputs, bool resets);

 private:
  const Program& program_;
  BuildDirectory directory_;
  HarnessProcess harness_;
};

}  // namespace kilonet::compiler

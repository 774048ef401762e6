// What a generated model computes on this machine, for a self-test to be held to.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schedule/program.hpp"

namespace kilonet::compiler {

struct RecordedSample {
  /// Whether it starts from the initial state.
  bool resets;
  /// The raw bytes of each of `recorded_tensors`.
  std::vector<std::string> tensors;
};

using Recording = std::vector<RecordedSample>;

/// The inputs, each step's first output, and the outputs.
std::vector<Tensor> recorded_tensors(const Program& program);

/// For a float tensor: 1e-4 of its largest finite value in any sample.
float tolerance_of(const Recording& recording, std::size_t tensor);

/// Covers the weights and every option that changes the code, but no name of a file or a section.
std::uint64_t build_hash(const Program& program);

/// Of the raw inputs and the resets.
std::uint64_t samples_hash(const Program& program, const Recording& recording);

}  // namespace kilonet::compiler

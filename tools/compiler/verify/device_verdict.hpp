// Holds the runs in a board's log to what this machine computes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/device_log.hpp"
#include "verify/record.hpp"

namespace kilonet::compiler {

struct Verdict {
  /// kUnusable: it is not whole or is of something else, and shows no fault.
  enum class Kind { kMatches, kDiffers, kUnusable };

  Kind kind;
  /// What was found, and the remedy.
  std::string text;
  /// Of the first difference, if it lies in a step.
  std::optional<std::size_t> step = std::nullopt;
};

/// One for each run. `model_hash` is that of the model's file.
std::vector<Verdict> judge(const std::vector<DeviceRun>& runs, const Program& program,
                           std::uint64_t model_hash, const Samples& samples);

}  // namespace kilonet::compiler

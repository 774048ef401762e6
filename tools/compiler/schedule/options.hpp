#pragma once

#include <cstdint>
#include <optional>
#include <set>

#include "passes/stream.hpp"
#include "schedule/cost.hpp"

namespace kilonet::compiler {

enum class Goal { kBalanced, kSpeed, kRam };

struct ScheduleOptions {
  Target target = Target::kCortexM4;
  Goal goal = Goal::kBalanced;
  /// For the model object, or 0 for no limit.
  std::int64_t max_ram = 0;
  /// Each layer stays a step of its own, with all its channels, in the file's order.
  bool keep_layers = false;
  /// Inputs and outputs get memory of their own.
  bool keep_io = false;
  /// The count of runs after which the state is initial again, or 0 for never.
  int reset_period = 0;
  /// The steps do not depend on the values of weights, which can then be replaced.
  bool updatable = false;
  /// The layers of the file that take the Plain layout whatever their weights.
  std::set<int> plain_layers = {};
  /// If the graph takes whole windows, but the program is to take a step at a time.
  std::optional<StreamOptions> stream = {};

  /// For a look at every layer, which no limit of RAM should hinder.
  void show_layers() {
    keep_layers = true;
    max_ram = 0;
  }
};

}  // namespace kilonet::compiler

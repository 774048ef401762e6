// Steps are inlined into run(), and kernels are not. So the stack holds the caller, the frame of
// run(), and one kernel. tests/product/test_stack.py holds these figures against the simulator.
#include "schedule/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace kilonet::compiler {
namespace {

/// For start-up code and main(), with a few words of their data.
constexpr int kCallerBytes = 80;
/// The registers that run() saves, and a kernel's further arguments.
constexpr int kFrameBytes = 56;
/// What it adds once if it loops over bands or rounds, or passes structs.
constexpr int kSpillBytes = 48;
/// What a stage without a window passes to its kernel.
constexpr int kStageBytes = 16;

int argument_bytes(const Layer& layer, bool is_stage) {
  if (!is_stage) return layer.argument_bytes;
  return layer.banding.way == Banding::Way::kWindow ? kRowArgumentBytes : kStageBytes;
}

/// The most addresses that run() may hold at once, between the first and the last step that use
/// each.
int most_held_addresses(const std::vector<Step>& steps) {
  std::map<std::string, Range> uses;
  const int count = static_cast<int>(steps.size());
  for (int now = 0; now < count; ++now) {
    const auto use = [&](const std::string& address) {
      uses.try_emplace(address, Range{now, now}).first->second.end = now;
    };
    for (const Step* step : steps[now].layers()) {
      use(step->identifier);
      for (const Place& place : step->places)
        use(fmt::format("{} {}", static_cast<int>(place.area), place.offset));
    }
  }
  std::vector<int> held(count + 1);
  for (const auto& [address, span] : uses) {
    if (span.size() == 0) continue;
    ++held[span.begin];
    --held[span.end + 1];
  }
  std::partial_sum(held.begin(), held.end(), held.begin());
  return *std::max_element(held.begin(), held.end());
}

}  // namespace

int stack_bound(const Program& program) {
  int arguments = 0;
  int deepest = 0;
  bool loops = false;
  for (const auto* list : {&program.starts, &program.steps}) {
    for (const Step& step : *list) {
      loops = loops || !step.stages.empty();
      for (const Step* single : step.layers()) {
        arguments += argument_bytes(single->layer, !step.bands.empty());
        deepest = std::max(deepest, single->layer.stack_bytes);
      }
    }
  }
  const int frame = kFrameBytes + 4 * most_held_addresses(program.steps) + arguments +
                    (loops || arguments > 0 ? kSpillBytes : 0);
  return detail::aligned_size(kCallerBytes + frame + deepest);
}

}  // namespace kilonet::compiler

#include "schedule/memory_plan.hpp"

#include <random>

#include "catch.hpp"

namespace kilonet::compiler {
namespace {

/// A chain of steps with some long-lived buffers, as residual blocks have.
MemoryNeeds random_needs(std::mt19937& random) {
  const auto below = [&](int end) { return static_cast<int>(random() % unsigned(end)); };
  MemoryNeeds needs;
  const int steps = 2 + below(10);
  for (int step = 0; step < steps; ++step) {
    needs.buffers.push_back({1 + below(100), step, step + 1 + (below(4) == 0 ? below(4) : 0)});
    const auto index = static_cast<std::size_t>(step);
    if (step > 0 && needs.buffers[index - 1].last == step && below(2) == 0) {
      needs.overlaps.push_back({index, index - 1, below(40), 1 + below(5)});
    }
  }
  return needs;
}

/// Marks each byte with its owner at each step. Only a permitted output may take a marked byte.
void check_bytes(const MemoryPlan& plan, const MemoryNeeds& needs, int step) {
  std::vector<int> owners(static_cast<std::size_t>(plan.bytes), -1);
  for (std::size_t buffer = 0; buffer < needs.buffers.size(); ++buffer) {
    if (step < needs.buffers[buffer].first || step > needs.buffers[buffer].last) continue;
    int may_replace = -1;
    for (const Overlap& overlap : needs.overlaps) {
      if (overlap.output == buffer &&
          plan.offsets[overlap.input] - plan.offsets[buffer] >= overlap.lead) {
        may_replace = static_cast<int>(overlap.input);
      }
    }
    for (std::int64_t byte = 0; byte < needs.buffers[buffer].bytes; ++byte) {
      int& owner = owners.at(static_cast<std::size_t>(plan.offsets[buffer] + byte));
      if (owner != -1) REQUIRE(owner == may_replace);
      owner = static_cast<int>(buffer);
    }
  }
}

}  // namespace

TEST_CASE("No plan gives a live byte to two buffers") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const MemoryNeeds needs = random_needs(random);
    const MemoryPlan plan = plan_memory(needs);
    REQUIRE(is_safe(plan, needs));
    for (const std::int64_t offset : plan.offsets) REQUIRE(offset % 8 == 0);
    for (int step = 0; step < 16; ++step) check_bytes(plan, needs, step);
  }
}

TEST_CASE("A chain takes its largest neighbours, or less in place") {
  MemoryNeeds needs = {{{80, 0, 1}, {160, 1, 2}, {40, 2, 3}}, {}};
  CHECK(plan_memory(needs).bytes == 240);
  needs.overlaps = {{1, 0, 88}, {2, 1, 0}};
  CHECK(plan_memory(needs).bytes == 168);
}

TEST_CASE("Thousands of buffers that live together still get a tight plan") {
  // An input that every step reads, a result of each step, and then all results joined.
  constexpr int kSteps = 2000;
  MemoryNeeds needs = {{{8 * kSteps, 0, kSteps - 1}, {8 * kSteps, kSteps, kSteps + 1}}, {}};
  for (int step = 0; step < kSteps; ++step) needs.buffers.push_back({8, step, kSteps});
  const MemoryPlan plan = plan_memory(needs);
  CHECK(plan.bytes == 16 * kSteps);
  for (const int step : {0, kSteps - 1, kSteps}) check_bytes(plan, needs, step);
}

TEST_CASE("The check finds overlaps that are not permitted") {
  MemoryNeeds needs = {{{16, 0, 1}, {16, 1, 2}}, {}};
  CHECK(is_safe({{16, 0}, 32}, needs));
  CHECK_FALSE(is_safe({{16, 0}, 24}, needs));
  CHECK_FALSE(is_safe({{8, 0}, 32}, needs));
  needs.overlaps = {{1, 0, 8}};
  CHECK(is_safe({{8, 0}, 32}, needs));
  CHECK_FALSE(is_safe({{0, 0}, 32}, needs));
  CHECK_FALSE(is_safe({{0, 8}, 32}, needs));
}

}  // namespace kilonet::compiler

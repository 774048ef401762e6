#pragma once

#include <map>

#include "schedule/sequence.hpp"

namespace kilonet::compiler {

/// The step that writes a tensor, or -1, and the last that reads it. An output lasts beyond them
/// all.
struct Lifetime {
  int writer = -1;
  int last = -1;
};

/// By the whole tensor.
using Lifetimes = std::map<TensorId, Lifetime>;

inline Lifetimes lifetimes_of(const Sequence& sequence) {
  Lifetimes lives;
  for (const TensorId id : sequence.graph().inputs) lives[id] = {};
  const std::vector<Lowered>& steps = sequence.steps();
  int now = 0;
  Range body = {0, 0};
  for (const Lowered& step : steps) {
    if (now == body.end) {
      body = {now, now + 1};
      while (body.end < static_cast<int>(steps.size()) && in_one_loop(step, steps[body.end]))
        ++body.end;
    }
    // What a loop takes from before it must last through every round.
    const auto use = [&](TensorId id) {
      Lifetime& life = lives[sequence.part_of(id).whole];
      life.last = life.writer < body.begin ? body.end - 1 : now;
    };
    for (const TensorId id : step.inputs()) use(id);
    for (const TensorId id : step.node.outputs) {
      if (sequence.part_of(id).whole == id) lives[id].writer = now;
      use(id);
    }
    ++now;
  }
  for (const TensorId id : sequence.outputs()) lives[sequence.part_of(id).whole].last = now;
  return lives;
}

}  // namespace kilonet::compiler

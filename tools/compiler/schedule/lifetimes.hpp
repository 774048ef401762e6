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
  int now = 0;
  for (const Lowered& step : sequence.steps()) {
    for (const TensorId id : step.inputs()) lives[sequence.part_of(id).whole].last = now;
    for (const TensorId id : step.node.outputs) lives[id] = {now, now};
    ++now;
  }
  for (const TensorId id : sequence.outputs()) lives[sequence.part_of(id).whole].last = now;
  return lives;
}

}  // namespace kilonet::compiler

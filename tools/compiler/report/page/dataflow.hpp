// Who writes and who reads each piece of a model's memory, from the places of the operands.
#pragma once

#include <vector>

#include "schedule/program.hpp"

namespace kilonet::compiler::page {

/// A moment of a run. The inputs come first, then the steps, then the outputs.
struct Stage {
  /// An input or an output has none.
  const Step* step = nullptr;
  const Tensor* tensor = nullptr;
  /// 0 for all inputs, 1 + the index of a step, and one more for all outputs.
  int time = 0;
  /// The earlier stages whose results it reads.
  std::vector<std::size_t> sources;
  bool reads_state = false;
  bool writes_state = false;
};

/// Bytes that one stage writes. They are in use until the stage `last_reader`, inclusive.
struct Block {
  Place place;
  int bytes = 0;
  std::size_t writer = 0;
  std::size_t last_reader = 0;
  bool is_workspace = false;
};

/// It points into the program.
struct Dataflow {
  std::vector<Stage> stages;
  std::vector<Block> blocks;
};

/// `program` is the schedule of `graph`.
Dataflow dataflow_of(const Program& program, const Graph& graph);

}  // namespace kilonet::compiler::page

// Computes a graph in the compiler: float layers, moves of any type, and shape arithmetic. It
// shares no code with the library's kernels.
#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// False for the layers that give quantised values.
bool can_evaluate(const Operands& operands);

/// Gives the node's outputs their data, from that of its inputs.
void evaluate(const Node& node, Graph& graph);

/// Runs a float graph frame after frame, and carries its state.
class Evaluator {
 public:
  explicit Evaluator(Graph graph);

  /// Takes the values of each input, and returns those of each output.
  std::vector<Floats> run(const std::vector<Floats>& inputs);
  void reset();

 private:
  Graph graph_;
};

}  // namespace kilonet::compiler

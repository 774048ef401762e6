// Computes a graph in the compiler: float layers, moves of any type, and whole numbers. It
// shares no code with the library's kernels.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// False for the layers that give quantised values.
bool can_evaluate(const Operands& operands);

/// Gives the node's outputs their data, from that of its inputs.
void evaluate(const Node& node, Graph& graph);

/// The same nodes and tensors in float: the weights as they were rounded, and nothing else rounded.
Graph dequantised(const Graph& graph);

/// The tensor of a port, where the inputs come before the outputs.
template <typename GraphT>
auto& port_of(GraphT& graph, std::size_t port) {
  const std::size_t inputs = graph.inputs.size();
  return port < inputs ? graph.inputs[port] : graph.outputs.at(port - inputs);
}

/// Runs a float graph frame after frame, and carries its state.
class Evaluator {
 public:
  using Compute = std::function<void(const Node&, Graph&)>;

  explicit Evaluator(Graph graph, Compute compute = evaluate);

  /// Sees each input and each result as it comes, and may change it.
  using Hook = std::function<void(TensorId, Floats&)>;

  /// Takes the real values of each input, and returns those of each output.
  std::vector<Floats> run(const std::vector<Floats>& inputs, const Hook& hook = {});
  void reset();
  /// With the values of the last run.
  const Graph& graph() const { return graph_; }

 private:
  Graph graph_;
  Compute compute_;
  std::vector<std::string> states_;
};

}  // namespace kilonet::compiler

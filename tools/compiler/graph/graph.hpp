// The one form that every importer gives and every pass takes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "graph/operations.hpp"
#include "graph/tensor.hpp"

namespace kilonet::compiler {

/// An index into Graph::tensors.
using TensorId = std::size_t;

/// A layer of the model file.
struct SourceLayer {
  int index = 0;
  std::string kind;
  std::string name;
};

/// As: layer 3 (CONV_2D "block1/conv")
std::string describe(const SourceLayer& layer);

struct Node {
  SourceLayer source;
  /// Layers whose work this one took over.
  std::vector<SourceLayer> absorbed;
  Operation operation;
  std::vector<TensorId> inputs;
  TensorId output = 0;
};

struct Graph {
  std::vector<Tensor> tensors;
  /// Each node comes after those that write its inputs.
  std::vector<Node> nodes;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
};

/// A node together with its tensors.
struct Operands {
  const Graph& graph;
  const Node& node;

  const Tensor& input(std::size_t index = 0) const { return graph.tensors[node.inputs.at(index)]; }
  bool has_input(std::size_t index) const { return index < node.inputs.size(); }
  const Tensor& output() const { return graph.tensors[node.output]; }
};

/// Refuses a graph that reads a tensor before it is written, or writes one twice.
void verify(const Graph& graph);

}  // namespace kilonet::compiler

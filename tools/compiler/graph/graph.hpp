// The one form that every importer gives and every pass takes.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>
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
  /// Of a layer that is a loop: the round that a node belongs to, counted from 0.
  std::optional<int> round = {};

  /// Converters join the names of fused layers by semicolons; the first stands for all.
  std::string short_name() const { return name.substr(0, name.find(';')); }
};

/// As: layer 3 (CONV_2D "block1/conv")
std::string describe(const SourceLayer& layer);

struct Node {
  SourceLayer source;
  /// Layers whose work this one took over.
  std::vector<SourceLayer> absorbed;
  Operation operation;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;

  TensorId output() const { return outputs.front(); }
};

/// A tensor that carries from run to run.
struct State {
  TensorId before;   ///< What a run reads.
  TensorId after;    ///< What it leaves.
  TensorId initial;  ///< A constant.
};

/// What the values of an input or an output stand for: real = gain * value + offset.
struct OwnScales {
  /// Its axes of size 1 repeat to fill the port's.
  Shape shape;
  Floats gains;
  Floats offsets;

  /// For each element of a port, the index of its gain and offset.
  std::vector<int> places(const Shape& port) const {
    return Walk::repeating(shape, port).offsets();
  }
};

/// By a port's index, where the inputs come before the outputs.
using ScalesByPort = std::map<std::size_t, OwnScales>;

struct Graph {
  /// A deque, so that references outlive additions.
  std::deque<Tensor> tensors;
  /// Each node comes after those that write its inputs.
  std::vector<Node> nodes;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<State> states;
  /// Whether Kilonet chose its integer formats. If not, they round as TFLite Micro does.
  bool calibrated = false;
  /// Whether its layers must also suit other weights and scales.
  bool updatable = false;
  /// The layers that learn on the device, by index. Their weights stay those of the file.
  std::set<int> trained = {};
  ScalesByPort own_scales = {};

  TensorId add(Tensor tensor);

  bool is_trained(const Node& node) const {
    return has_weights(node.operation) && trained.count(node.source.index) != 0;
  }

  /// For each tensor, how often a node, an output or a state reads it.
  std::vector<int> count_readers() const;
};

/// A node together with its tensors.
struct Operands {
  const Graph& graph;
  const Node& node;

  const Tensor& input(std::size_t index = 0) const { return graph.tensors[node.inputs.at(index)]; }
  bool has_input(std::size_t index) const { return index < node.inputs.size(); }
  const Tensor& output(std::size_t index = 0) const {
    return graph.tensors[node.outputs.at(index)];
  }
};

/// The node alone, with copies of its inputs and then its outputs as the tensors.
Graph graph_of(const Operands& operands);

/// Refuses a graph that reads a tensor before it is written, or writes one twice.
void verify(const Graph& graph);

}  // namespace kilonet::compiler

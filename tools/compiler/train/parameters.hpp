// The tensors that learn, as a trainer and a checkpoint hold them.
#pragma once

#include <map>
#include <vector>

#include "graph/graph.hpp"
#include "kilonet/train/learnt.hpp"

namespace kilonet::compiler {

struct Parameter {
  SourceLayer layer;
  TensorRole role;
  /// In float, and in the trainer's order. So is its origin.
  Tensor tensor;
  /// Among all values.
  int offset = 0;
  /// The later layers that use it too.
  std::vector<SourceLayer> sharers = {};

  TrainedTensor entry() const;
};

/// Input `index` of a float node with weights, as training reads it: [inputs][channels].
Tensor in_training_order(const Operands& operands, std::size_t index);

class Parameters {
 public:
  /// `head` is in float.
  Parameters(const Graph& head, bool biases_only);

  /// By layer, and then by role.
  const std::vector<Parameter>& all() const { return all_; }
  int value_count() const;
  Floats initial_values() const;

  /// Null if that input is frozen. The node is one of the head's.
  const Parameter* of(const Node& node, std::size_t input) const;

  /// Refuses a tensor that a frozen layer of the file reads too.
  void require_own(const Graph& imported, const Graph& head) const;

 private:
  void add(const Operands& operands, std::size_t input);

  std::vector<Parameter> all_;
  /// By a node's output and the input's index.
  std::map<std::pair<TensorId, std::size_t>, std::size_t> indices_;
};

}  // namespace kilonet::compiler

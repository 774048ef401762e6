// The tensors that learn, as a trainer and a checkpoint hold them.
#pragma once

#include <map>
#include <vector>

#include "graph/graph.hpp"
#include "kilonet/train/learnt.hpp"
#include "train/options.hpp"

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
  /// A checkpoint may hold only the tensors that the model file gives, as one of nnfw or of Kilonet
  /// 0.1 does. This is the parameter whose values it then takes: itself, an earlier one, or none.
  std::optional<std::size_t> stand_in = {};

  TrainedTensor entry() const;
  Floats part_of(const Floats& all_values) const;
};

/// Input `index` of a float node with weights, as training reads it: [inputs][channels].
Tensor in_training_order(const Operands& operands, std::size_t index);

/// The nodes that read any of the same elements of the file's tensor.
std::vector<const Node*> readers_of(const Origin& origin, const Graph& graph);

class Parameters {
 public:
  /// `head` is in float, and `imported` is the whole model before it was simplified.
  Parameters(const Graph& head, const Graph& imported, const TrainRequest& request);

  /// By layer, and then by role.
  const std::vector<Parameter>& all() const { return all_; }
  int value_count() const;
  Floats initial_values() const;

  /// Null if that input is frozen. The node is one of the head's.
  const Parameter* of(const Node& node, std::size_t input) const;

  /// Refuses a tensor that a frozen layer of the file reads too.
  void require_own(const Graph& imported, const Graph& head) const;

 private:
  /// Returns whether it is a new parameter.
  bool add(Tensor tensor, const Node& node, std::size_t input);
  void add_apart(Tensor bias, const Node& node, std::size_t input);

  std::vector<Parameter> all_;
  /// By a node's output and the input's index.
  std::map<std::pair<TensorId, std::size_t>, std::size_t> indices_;
  /// Of the biases that were set apart: each layer's own tensor for the stored one, and the first
  /// parameter for those elements of it.
  std::map<std::pair<int, const Tensor*>, std::shared_ptr<const Tensor>> own_biases_;
  std::map<std::pair<const Tensor*, std::vector<int>>, std::size_t> first_apart_;
};

}  // namespace kilonet::compiler

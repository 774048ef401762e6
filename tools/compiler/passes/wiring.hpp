// Follows a graph backwards, for the passes that look for patterns.
#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

class Wiring {
 public:
  explicit Wiring(const Graph& graph)
      : graph_(graph), writers_(graph.tensors.size()), roots_(graph.tensors.size()) {
    for (TensorId id = 0; id < roots_.size(); ++id) roots_[id] = id;
    for (const Node& node : graph.nodes) {
      for (const TensorId id : node.outputs) writers_[id] = &node;
      if (is_one_of<op::Reshape>(node.operation)) roots_[node.output()] = roots_[node.inputs[0]];
    }
  }

  const Graph& graph() const { return graph_; }
  const Tensor& operator[](TensorId id) const { return graph_.tensors[id]; }

  /// The first tensor with the same raw values, before any Reshape.
  TensorId root(TensorId id) const { return roots_[id]; }

  /// Null for an input, a state or a constant.
  const Node* writer(TensorId id) const { return writers_[id]; }

  /// The node that computes the values, if it is an `Op`.
  template <typename Op>
  const Node* made_by(TensorId id) const {
    const Node* const node = writers_[roots_[id]];
    return node != nullptr && is_one_of<Op>(node->operation) ? node : nullptr;
  }

  /// For each tensor, whether it is one of `seeds` or is computed from one.
  std::vector<bool> following(const std::vector<TensorId>& seeds) const {
    std::vector<bool> follows(roots_.size());
    for (const TensorId id : seeds) follows[id] = true;
    for (const Node& node : graph_.nodes) {
      for (const TensorId input : node.inputs) {
        for (const TensorId output : node.outputs)
          follows[output] = follows[output] || follows[input];
      }
    }
    return follows;
  }

 private:
  const Graph& graph_;
  std::vector<const Node*> writers_;
  std::vector<TensorId> roots_;
};

}  // namespace kilonet::compiler

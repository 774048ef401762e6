#pragma once

#include <map>

#include "builder/moves.hpp"

namespace kilonet::compiler {

/// Makes a freshly imported graph again, in any order that works, with some results computed in
/// another way.
class Rewriter {
 public:
  explicit Rewriter(const Graph& old) : old_(old), builder_(old) {}

  Builder& builder() { return builder_; }

  /// The new value of an old tensor.
  Value operator[](TensorId id);

  /// What is built next is part of this node's layer, and gives its format.
  void stand_in_for(const Node& node);

  void keep(const Node& node);

  /// `value` has the old tensor's raw values, in any shape.
  void define(TensorId id, Value value);

  Graph finish();

 private:
  const Graph& old_;
  Builder builder_;
  std::map<TensorId, Value> known_;
};

}  // namespace kilonet::compiler

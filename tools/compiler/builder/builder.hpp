// Makes a graph node by node. Each result has its shape at once, and is a constant if it can be.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "graph/graph.hpp"
#include "support/limits.hpp"

namespace kilonet::compiler {

class Builder;

/// A tensor of a graph under construction.
class Value {
 public:
  Value(Builder& builder, TensorId id) : builder_(&builder), id_(id) {}

  Builder& builder() const { return *builder_; }
  TensorId id() const { return id_; }
  const Tensor& tensor() const;
  const Tensor* operator->() const { return &tensor(); }

  /// A negative axis counts from the back.
  int dim(std::int64_t axis) const { return tensor().shape[resolve_axis(axis, tensor().rank())]; }

 private:
  Builder* builder_;
  TensorId id_;
};

using Values = std::vector<Value>;

/// Tells of a layer by its index. An empty one chooses none.
using LayerChoice = std::function<bool(int)>;

class Builder {
 public:
  Builder() = default;
  /// For a file, which may ask for too much. `trained` are the layers that are to be trained.
  explicit Builder(Budget& budget, LayerChoice trained = {})
      : budget_(&budget), trained_(std::move(trained)) {}
  /// Keeps the tensors, the inputs and the states of a graph whose nodes are to be made again.
  explicit Builder(Graph graph);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// The nodes that follow come from this layer. They compute in float or in whole numbers,
  /// unless `produce` is called.
  void begin(SourceLayer source, std::vector<SourceLayer> absorbed = {});

  const SourceLayer& source() const { return source_; }

  bool is_trained() const { return trained_ && trained_(source_.index); }

  /// The nodes that follow come from the operator at this offset of a TFLite file.
  void locate(int offset) { operator_offset_ = offset; }

  /// Zeros like `bias`, for `weights` that have no bias in the file. Each call of a shared layer
  /// and each round of a loop gets the same ones.
  Value add_bias(Value weights, const Tensor& bias);

  /// The layer computes values of this tensor's type and scale, from inputs whose types are
  /// checked.
  void produce(const Tensor& like) { format_ = like; }

  /// A constant, or without data a tensor that nothing writes. The rounds of a loop share their
  /// constants.
  Value declare(Tensor tensor);
  Value floats(const Shape& shape, const Floats& values);
  Value integers(const Shape& shape, const Integers& values);

  /// Of an int64 input, it returns the values in int32.
  Value add_input(Tensor tensor);
  void add_output(Value value, const std::string& name, const std::string& other_name = "");

  /// Returns what a run reads. `leave_state` then says what it leaves.
  Value add_state(Value initial);
  void leave_state(Value before, Value after);

  /// A move that changes no order becomes a Reshape, and one that changes nothing gives its input.
  /// The same move or function of the same constants gives the same tensor.
  Value apply(const Operation& operation, const Values& inputs);
  Values apply_all(const Operation& operation, const Values& inputs);

  /// With the type and scale of `like`, whatever `produce` was told.
  Value apply_as(const Tensor& like, const Operation& operation, const Values& inputs);

  /// The same raw values with another scale.
  Value reinterpret(Value value, const Scaling& scaling);

  const Graph& graph() const { return graph_; }
  Graph finish();

 private:
  Values add_node(Node node, const Shape& shape);
  Value reshape(Value value, const Shape& shape);
  Value alias(Value value, Tensor as);
  Value in_32_bits(Value value);
  Tensor result_of(const Operands& operands, const Shape& shape) const;

  Graph graph_;
  SourceLayer source_;
  std::vector<SourceLayer> absorbed_;
  std::optional<Tensor> format_;
  /// For the result of a Reshape, the first tensor with the same values.
  std::map<TensorId, TensorId> origins_;
  /// Constants, by how they were folded, and by a hash of those that a round declared.
  std::map<Integers, TensorId> folded_;
  std::multimap<std::uint64_t, TensorId> declared_;
  Budget* budget_ = nullptr;
  LayerChoice trained_;
  int operator_offset_ = -1;
  /// By the layer, its operator, and the stored weights or else the computed ones.
  std::map<std::tuple<int, int, const Tensor*>, Value> added_biases_;
};

inline const Tensor& Value::tensor() const { return builder_->graph().tensors[id_]; }

}  // namespace kilonet::compiler

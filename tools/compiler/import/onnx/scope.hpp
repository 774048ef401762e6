// Walks the nodes of an ONNX graph, and of the graphs and functions within it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "builder/builder.hpp"
#include "import/onnx/file.hpp"

namespace kilonet::compiler {

/// The inputs of a node, of which some may be absent.
using OnnxArguments = std::vector<std::optional<Value>>;

/// What all graphs of a model share while it is imported.
struct OnnxImport {
  const OnnxFile& model;
  Builder builder;
  /// For a boolean, the floats or whole numbers that it was made from.
  std::map<TensorId, Value> wide_truths = {};
  /// A sequence stands as a tensor that nothing writes.
  std::map<TensorId, Values> sequences = {};
  /// So that all rounds of a loop read the same weights.
  std::map<const Tensor*, Value> initializers = {};
  /// Whether a tensor of the device's has a scale and a zero point.
  bool is_quantised = false;
  int layers = 0;
  /// The names and nodes that were read, in all rounds and calls.
  std::size_t effort = 0;

  void spend(std::size_t amount);
};

/// The names of one graph.
class Scope {
 public:
  /// Of the model's own graph.
  explicit Scope(OnnxImport& import);

  OnnxImport& import() const { return import_; }
  std::int64_t opset() const { return opset_; }

  bool has(const std::string& name) const { return values_.count(name) != 0; }
  void define(const std::string& name, std::optional<Value> value);
  Value value_of(const std::string& name) const;

  /// The readers of a name whose writer was refused are passed over.
  void lose(const std::string& name) { lost_.insert(name); }

  /// Layers count in the order that they are read. Those within a loop belong to the loop's layer.
  SourceLayer source_of(const OnnxNode& node);
  void add(const OnnxNode& node, const SourceLayer& source);

  /// Adds the nodes of a graph that may read this one's names, and returns its outputs.
  Values run(const OnnxGraph& graph, const Values& inputs) const;

 private:
  /// `outer` is null for the body of a function.
  Scope(const Scope& caller, const Scope* outer);

  void add_initializers(const OnnxGraph& graph);
  std::optional<Value> find(const std::string& name) const;
  OnnxNode with_callers_attributes(OnnxNode node) const;
  Values results_of(const OnnxNode& node);
  Values call(const OnnxFunction& function, const OnnxNode& node, OnnxArguments inputs) const;
  Values walk(const OnnxGraph& graph, const OnnxArguments& inputs);

  OnnxImport& import_;
  const Scope* outer_ = nullptr;
  int depth_ = 0;
  std::int64_t opset_;
  /// Those of the call, within a function.
  const OnnxAttributes* attributes_ = nullptr;
  std::map<std::string, std::optional<Value>> values_;
  std::set<std::string> lost_;
  /// The outputs that their nodes do not give.
  std::set<std::string> withheld_;
};

}  // namespace kilonet::compiler

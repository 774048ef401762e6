#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/layers.hpp"
#include "import/onnx/file.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

/// One node of a file. It remembers which attributes were asked for, so that none goes unnoticed.
class NodeReader {
 public:
  NodeReader(const OnnxNode& node, std::vector<std::optional<Value>> inputs, std::int64_t opset,
             Builder& builder)
      : node_(node), inputs_(std::move(inputs)), opset_(opset), builder_(builder) {}

  Builder& builder() const { return builder_; }
  const std::string& kind() const { return node_.source.kind; }
  std::int64_t opset() const { return opset_; }
  std::string output_name() const { return node_.outputs.empty() ? "" : node_.outputs[0]; }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }

  /// Nothing, for an input that is absent or empty.
  std::optional<Value> optional_input(std::size_t index) const;
  Value input(std::size_t index = 0) const;
  Values inputs() const;

  bool has(const std::string& name);
  std::int64_t integer(const std::string& name, std::int64_t otherwise);
  bool flag(const std::string& name, bool otherwise = false) {
    return integer(name, otherwise ? 1 : 0) != 0;
  }
  int axis(std::int64_t otherwise) { return to_int(integer("axis", otherwise)); }
  float number(const std::string& name, float otherwise);
  std::string text(const std::string& name, const std::string& otherwise);

  /// These are empty if the attribute is absent.
  Integers integers(const std::string& name) { return list<Integers>(name); }
  Floats numbers(const std::string& name) { return list<Floats>(name); }
  std::vector<std::string> texts(const std::string& name) {
    return list<std::vector<std::string>>(name);
  }
  Tensor tensor(const std::string& name) { return list<Tensor>(name); }

  /// What old opsets give as the attribute `name`, and new ones as a constant input.
  Integers integers(const std::string& name, std::size_t input_index);
  float number(const std::string& name, std::size_t input_index, float otherwise);

  void require_all_used() const;

 private:
  template <typename List>
  List list(const std::string& name) {
    if (!has(name)) return {};
    if (const List* values = std::get_if<List>(&node_.attributes.at(name))) return *values;
    refuse("its attribute {} has the wrong type; the file is damaged", name);
  }

  const OnnxNode& node_;
  std::vector<std::optional<Value>> inputs_;
  std::int64_t opset_;
  Builder& builder_;
  std::set<std::string> asked_;
};

struct OnnxEntry {
  const char* kind;
  /// It may give fewer results than the node has outputs.
  Values (*read)(NodeReader&);
  const char* scope = "";
};

std::vector<OnnxEntry> onnx_constants();
std::vector<OnnxEntry> onnx_functions();
std::vector<OnnxEntry> onnx_layers();
std::vector<OnnxEntry> onnx_moves();
std::vector<OnnxEntry> onnx_recurrent();
std::vector<OnnxEntry> onnx_windows();

/// The function of an operator or of a recurrent layer's activation. `parameter(name, otherwise)`
/// gives its "alpha", "beta" and "gamma".
using ParameterSource = std::function<float(const char*, float)>;
std::optional<op::Unary> onnx_function(const std::string& kind, const ParameterSource& parameter);

}  // namespace kilonet::compiler

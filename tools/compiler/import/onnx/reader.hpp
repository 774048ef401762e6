#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "builder/layers.hpp"
#include "import/onnx/scope.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

/// One node of a file. It remembers which attributes were asked for, so that none goes unnoticed.
class NodeReader {
 public:
  NodeReader(const OnnxNode& node, OnnxArguments inputs, const Scope& scope)
      : node_(node), inputs_(std::move(inputs)), scope_(scope) {}

  OnnxImport& import() const { return scope_.import(); }
  Builder& builder() const { return import().builder; }
  const std::string& kind() const { return node_.kind; }
  std::int64_t opset() const { return scope_.opset(); }
  std::string output_name() const { return node_.outputs.empty() ? "" : node_.outputs[0]; }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }

  /// Nothing, for an input that is absent or empty.
  std::optional<Value> optional_input(std::size_t index) const;
  Value input(std::size_t index = 0) const;
  /// From `first` on.
  Values inputs(std::size_t first = 0) const;

  /// A constant of one whole number.
  std::int64_t whole(std::size_t index) const { return reshape(input(index), {})->integers()[0]; }

  /// A boolean input as a truth value, and a truth value as a boolean result.
  Value truth(std::size_t index = 0) const;
  Value boolean(Value truth) const;

  /// The results of the operator `kind` on other inputs, with this node's attributes.
  Values read_as(const std::string& kind, OnnxArguments inputs);

  /// Adds the nodes of the graph that the attribute `name` holds, and returns its outputs.
  Values run(const std::string& name, const Values& inputs);

  bool has(const std::string& name);
  std::int64_t integer(const std::string& name, std::int64_t otherwise);
  bool flag(const std::string& name, bool otherwise = false) {
    return integer(name, otherwise ? 1 : 0) != 0;
  }
  int axis(std::int64_t otherwise) { return to_int(integer("axis", otherwise)); }
  /// A size from 1 up.
  int count(const std::string& name, std::int64_t otherwise = 0);
  /// The place among `choices` of a text, which is the first unless it is given.
  std::size_t choice(const std::string& name, const std::vector<std::string>& choices);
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
  OnnxArguments inputs_;
  const Scope& scope_;
  std::set<std::string> asked_;
};

struct OnnxEntry {
  const char* kind;
  /// It may give fewer results than the node has outputs.
  Values (*read)(NodeReader&);
  const char* scope = "";
};

std::vector<OnnxEntry> onnx_attention();
std::vector<OnnxEntry> onnx_constants();
std::vector<OnnxEntry> onnx_control();
std::vector<OnnxEntry> onnx_convolutions();
std::vector<OnnxEntry> onnx_functions();
std::vector<OnnxEntry> onnx_indexing();
std::vector<OnnxEntry> onnx_logic();
std::vector<OnnxEntry> onnx_moves();
std::vector<OnnxEntry> onnx_normalisations();
std::vector<OnnxEntry> onnx_pools();
std::vector<OnnxEntry> onnx_products();
std::vector<OnnxEntry> onnx_quantised();
std::vector<OnnxEntry> onnx_recurrent();
std::vector<OnnxEntry> onnx_reductions();
std::vector<OnnxEntry> onnx_resizing();
std::vector<OnnxEntry> onnx_sequences();
std::vector<OnnxEntry> onnx_spectra();

/// All of those, by kind.
const std::map<std::string, OnnxEntry>& onnx_operators();

/// The constant 0, 1, ... on `axis` of `rank` axes.
Value counting(Builder& builder, int count, int axis = 0, int rank = 1);

/// Whether it is a constant, and each of its values is `value`.
bool is_all(Value x, float value);

/// Whether it is that infinity. On the device so is the float next to it, since a header holds its
/// infinite constants as that.
Value is_infinity(Value x, float infinity);

/// As cast(), but an integer that does not fit loses its high bits.
Value wrapped(Value x, ElementType type);

inline Value in_floats(Value x) { return cast(x, ElementType::kFloat32); }

/// The function of an operator or of a recurrent layer's activation. `parameter(name, otherwise)`
/// gives its "alpha", "beta" and "gamma".
using ParameterSource = std::function<float(const char*, float)>;
std::optional<op::Unary> onnx_function(const std::string& kind, const ParameterSource& parameter);

}  // namespace kilonet::compiler

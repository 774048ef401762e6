#include "import/onnx/scope.hpp"

#include <algorithm>

#include "import/onnx/reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// A node counts once, and once for each of its names.
constexpr std::size_t kMostEffort = 4 * kMostLayers;

}  // namespace

void OnnxImport::spend(std::size_t amount) {
  if ((effort += amount) <= kMostEffort) return;
  refuse_all(
      "with its loops and functions written out, the model has over {} nodes and names; use a "
      "smaller one",
      with_commas(kMostEffort));
}

Scope::Scope(OnnxImport& import) : import_(import), opset_(import.model.opset) {
  add_initializers(import.model.graph);
}

Scope::Scope(const Scope& caller, const Scope* outer)
    : import_(caller.import_),
      outer_(outer),
      depth_(caller.depth_ + 1),
      opset_(caller.opset_),
      attributes_(caller.attributes_) {
  require_shallow(depth_);
}

void Scope::define(const std::string& name, std::optional<Value> value) {
  if (!name.empty() && !values_.emplace(name, value).second)
    refuse("{} is written twice; export the model again", literal(name));
}

Value Scope::value_of(const std::string& name) const {
  if (const std::optional<Value> value = find(name)) return *value;
  refuse("{} is absent; export the model again", literal(name));
}

SourceLayer Scope::source_of(const OnnxNode& node) {
  const SourceLayer& current = import_.builder.source();
  return depth_ > 0 && current.round ? current
                                     : SourceLayer{import_.layers++, node.kind, node.name};
}

void Scope::add(const OnnxNode& node, const SourceLayer& source) {
  import_.spend(1 + node.inputs.size() + node.outputs.size() + node.attributes.size());
  import_.builder.begin(source);
  const Values results =
      attributes_ == nullptr ? results_of(node) : results_of(with_callers_attributes(node));
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (i < results.size()) {
      define(node.outputs[i], results[i]);
    } else {
      withheld_.insert(node.outputs[i]);
    }
  }
}

Values Scope::run(const OnnxGraph& graph, const Values& inputs) const {
  if (inputs.size() != graph.inputs.size()) {
    refuse("its graph takes {} inputs, not {}; export the model again", graph.inputs.size(),
           inputs.size());
  }
  return Scope(*this, this).walk(graph, {inputs.begin(), inputs.end()});
}

void Scope::add_initializers(const OnnxGraph& graph) {
  for (const Tensor& stored : graph.initializers) {
    if (import_.initializers.count(&stored) == 0) {
      Tensor tensor = stored;
      tensor.mark_as_stored(tensor.name);
      import_.initializers.emplace(&stored, import_.builder.declare(std::move(tensor)));
    }
    values_.emplace(stored.name, import_.initializers.at(&stored));
  }
}

std::optional<Value> Scope::find(const std::string& name) const {
  if (name.empty()) return {};
  if (const auto known = values_.find(name); known != values_.end()) return known->second;
  if (lost_.count(name) != 0) throw AfterRefusal();
  if (withheld_.count(name) != 0)
    refuse("{} is an optional output that is not supported; do not use it", literal(name));
  if (outer_ != nullptr) return outer_->find(name);
  refuse(
      "nothing writes {} before it is read; the layers form a cycle or are out of order, so export "
      "the model again",
      literal(name));
}

OnnxNode Scope::with_callers_attributes(OnnxNode node) const {
  for (auto& [name, value] : std::exchange(node.attributes, {})) {
    const auto* reference = std::get_if<OnnxReference>(&value);
    if (reference == nullptr) {
      node.attributes[name] = std::move(value);
    } else if (attributes_->count(reference->name) != 0) {
      node.attributes[name] = attributes_->at(reference->name);
    }
  }
  return node;
}

Values Scope::results_of(const OnnxNode& node) {
  const auto function = import_.model.functions.find(node.kind);
  const auto entry = onnx_operators().find(node.kind);
  const bool is_call = function != import_.model.functions.end();
  if (!is_call && entry == onnx_operators().end())
    refuse("not supported; replace it by what `kilonet ops` lists");
  OnnxArguments inputs;
  for (const std::string& name : node.inputs) inputs.push_back(find(name));
  if (is_call) return call(function->second, node, inputs);
  NodeReader reader(node, inputs, *this);
  Values results = entry->second.read(reader);
  reader.require_all_used();
  return results;
}

Values Scope::call(const OnnxFunction& function, const OnnxNode& node, OnnxArguments inputs) const {
  if (inputs.size() > function.body.inputs.size())
    refuse("it has more inputs than its function takes; export the model again");
  inputs.resize(function.body.inputs.size());
  import_.spend(function.defaults.size());
  OnnxAttributes attributes = node.attributes;
  attributes.insert(function.defaults.begin(), function.defaults.end());
  Scope body(*this, nullptr);
  body.opset_ = function.opset;
  body.attributes_ = &attributes;
  return body.walk(function.body, inputs);
}

Values Scope::walk(const OnnxGraph& graph, const OnnxArguments& inputs) {
  import_.spend(1 + inputs.size() + graph.initializers.size() + graph.outputs.size());
  const SourceLayer caller = import_.builder.source();
  for (std::size_t i = 0; i < inputs.size(); ++i) define(graph.inputs[i].name, inputs[i]);
  add_initializers(graph);
  for (const OnnxNode& node : graph.nodes) {
    const SourceLayer source = source_of(node);
    concerning(describe({source.index, node.kind, node.name}), [&] { add(node, source); });
  }
  import_.builder.begin(caller);
  Values outputs;
  for (const OnnxPort& port : graph.outputs) outputs.push_back(value_of(port.name));
  return outputs;
}

}  // namespace kilonet::compiler

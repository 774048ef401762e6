// Walks the nodes of an ONNX model.
#include <algorithm>

#include "import/formats.hpp"
#include "import/onnx/reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

constexpr int kOldestOpset = 7;

std::vector<OnnxEntry> all_entries() {
  std::vector<OnnxEntry> entries;
  for (const auto list :
       {onnx_constants, onnx_functions, onnx_layers, onnx_moves, onnx_recurrent, onnx_windows}) {
    for (const OnnxEntry& entry : list()) entries.push_back(entry);
  }
  return entries;
}

class Walker {
 public:
  Walker(const OnnxFile& model, ModelFile& file) : model_(model), file_(file) {}

  Graph walk() {
    for (Tensor tensor : model_.initializers) {
      tensor.mark_as_stored(tensor.name);
      values_.emplace(tensor.name, builder_.declare(tensor));
    }
    LayerRefusals refusals;
    for (const OnnxPort& port : model_.inputs) {
      // Old files list their weights among the inputs.
      if (values_.count(port.name) != 0) continue;
      if (!refusals.attempt("input " + literal(port.name), [&] { add_input(port); }))
        lost_.insert(port.name);
    }
    for (const OnnxNode& node : model_.nodes) {
      if (!refusals.attempt(describe(node.source), [&] { add(node); }))
        lost_.insert(node.outputs.begin(), node.outputs.end());
    }
    refusals.throw_if_any();
    for (const OnnxPort& port : model_.outputs)
      concerning("output " + literal(port.name), [&] { add_output(port); });
    return builder_.finish();
  }

 private:
  /// A recurrent node takes time first, unless it has a layout.
  int batch_axis(const OnnxPort& port) const {
    for (const OnnxNode& node : model_.nodes) {
      const std::string& kind = node.source.kind;
      const auto layout = node.attributes.find("layout");
      const auto* value =
          layout == node.attributes.end() ? nullptr : std::get_if<Integers>(&layout->second);
      if ((kind == "GRU" || kind == "LSTM" || kind == "RNN") && !node.inputs.empty() &&
          node.inputs[0] == port.name && (value == nullptr || *value == Integers{0})) {
        return 1;
      }
    }
    return port.batch_axis;
  }

  /// An 8-bit input holds plain integers, for a Cast.
  void add_input(const OnnxPort& port) {
    if (!port.shape) refuse("the file gives it no shape; export the model with one");
    Tensor input = {port.name,
                    onnx_type(port.type_code),
                    file_.fix_input(port.name, *port.shape, batch_axis(port)),
                    {},
                    {}};
    if (bytes_of(input.type) == 1) input.scaling.scales = {1};
    // First, so that its readers are checked in any case.
    values_.emplace(port.name, builder_.add_input(input));
    if (bytes_of(input.type) > 1 && port.type_code != kOnnxFloat) {
      refuse("its type is not supported; make it float32, int8 or uint8");
    }
  }

  void add_output(const OnnxPort& port) {
    const Value value = value_of(port.name);
    if (value->is_float() && port.type_code != kOnnxFloat)
      refuse("its type is not supported; make it float32");
    builder_.add_output(value, port.name);
  }

  Value value_of(const std::string& name) const {
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    if (lost_.count(name) != 0) throw AfterRefusal();
    if (withheld_.count(name) != 0)
      refuse("{} is an optional output that is not supported; do not use it", literal(name));
    refuse("nothing writes {} before it is read; export the model again", literal(name));
  }

  void add(const OnnxNode& node) {
    const auto entry = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const OnnxEntry& e) { return node.source.kind == e.kind; });
    if (entry == entries_.end()) refuse("not supported; replace it by what `kilonet ops` lists");
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : node.inputs)
      inputs.push_back(name.empty() ? std::optional<Value>() : value_of(name));
    builder_.begin(node.source);
    NodeReader reader(node, inputs, model_.opset, builder_);
    const Values results = entry->read(reader);
    reader.require_all_used();
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const std::string& name = node.outputs[i];
      if (i >= results.size()) {
        withheld_.insert(name);
      } else if (!name.empty() && !values_.emplace(name, results[i]).second) {
        refuse("{} is written twice; export the model again", literal(name));
      }
    }
  }

  const OnnxFile& model_;
  ModelFile& file_;
  const std::vector<OnnxEntry> entries_ = all_entries();
  Builder builder_;
  std::map<std::string, Value> values_;
  /// The outputs of nodes that were refused, and those that a node does not give.
  std::set<std::string> lost_;
  std::set<std::string> withheld_;
};

}  // namespace

std::optional<Graph> import_onnx(ModelFile& file) {
  const std::optional<OnnxFile> model = parse_onnx(file);
  if (!model) return {};
  if (model->opset < kOldestOpset)
    refuse("opset {} is not supported; export the model with {} or later", model->opset,
           kOldestOpset);
  return Walker(*model, file).walk();
}

void list_onnx_operators(std::vector<SupportedOperator>& list) {
  for (const OnnxEntry& entry : all_entries()) list.push_back({"onnx", entry.kind, entry.scope});
}

}  // namespace kilonet::compiler

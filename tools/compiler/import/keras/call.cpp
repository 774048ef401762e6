#include "import/keras/call.hpp"

#include <algorithm>

#include "import/formats.hpp"

namespace kilonet::compiler {
namespace {

const std::vector<KerasEntry>& all_entries() {
  static const std::vector<KerasEntry> entries = [] {
    std::vector<KerasEntry> all;
    for (const auto list :
         {keras_layers, keras_activations, keras_merges, keras_moves, keras_recurrent}) {
      for (const KerasEntry& entry : list()) all.push_back(entry);
    }
    return all;
  }();
  return entries;
}

}  // namespace

Value Call::x() const {
  if (arguments_.inputs.size() != 1)
    refuse("it has {} inputs, not 1; the file is damaged", arguments_.inputs.size());
  return arguments_.inputs[0];
}

Value Call::weight() {
  if (used_weights_ == layer_.weights.size())
    refuse("the file lacks weights for it; build the model, and save it again");
  return builder().declare(layer_.weights[used_weights_++]);
}

std::optional<Value> Call::weight_if(const std::string& flag_key) {
  return flag(flag_key, true) ? weight() : std::optional<Value>();
}

void Call::finish() const {
  require_all_used();
  if (used_weights_ == layer_.weights.size()) return;
  refuse("it has {} weights, not {}; save the model in float32, not quantised",
         layer_.weights.size(), used_weights_);
}

const KerasEntry* find_entry(const KerasLayer& layer) {
  const auto entry = std::find_if(all_entries().begin(), all_entries().end(),
                                  [&](const KerasEntry& e) { return layer.kind() == e.kind; });
  // Other operators share a name with a layer, but not its meaning.
  static const std::set<std::string> operators = {"Add",     "Concatenate", "Divide",    "GetItem",
                                                  "Maximum", "Minimum",     "Multiply",  "Negative",
                                                  "Reshape", "Subtract",    "TrueDivide"};
  const bool is_other =
      layer.is_operator && operators.count(layer.kind()) == 0 && layer.kind().rfind("tf.", 0) != 0;
  return entry == all_entries().end() || layer.is_custom || is_other ? nullptr : &*entry;
}

void list_keras_layers(std::vector<SupportedOperator>& list) {
  for (const KerasEntry& entry : all_entries()) list.push_back({"keras", entry.kind, entry.scope});
}

}  // namespace kilonet::compiler

// Follows the calls of Sequential and functional models.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "import/keras/call.hpp"
#include "import/keras/models.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// [layer, call, output], perhaps with keywords after them.
bool is_reference(const Json& json) {
  return json.is_array() && json.size() >= 3 && json[0].is_string();
}

void collect_references(const Json& json, std::vector<const Json*>& found) {
  if (is_reference(json)) return found.push_back(&json);
  for (const Json& item : unwrapped(json)) {
    if (item.is_structured()) collect_references(item, found);
  }
}

std::vector<const Json*> references_in(const Json& json) {
  std::vector<const Json*> found;
  collect_references(json, found);
  return found;
}

Index index_of(const Json& json) {
  if (json.is_null()) return {Index::Kind::kNewAxis};
  if (json.is_number()) return {Index::Kind::kOne, {json.get<std::int64_t>(), {}}};
  if (json.value("class_name", "") == "__ellipsis__") return {Index::Kind::kEllipsis};
  Settings slice(json.contains("config") ? json.at("config") : json);
  const auto end = [&](const char* key) {
    return slice.has(key) ? slice.find(key)->get<std::int64_t>() : std::optional<std::int64_t>();
  };
  Index index = {Index::Kind::kStride, {end("start"), end("stop"), end("step").value_or(1)}};
  slice.require_all_used();
  return index;
}

std::vector<Index> indices_of(const Json& json) {
  if (!unwrapped(json).is_array()) return {index_of(json)};
  std::vector<Index> indices;
  for (const Json& item : unwrapped(json)) indices.push_back(index_of(item));
  return indices;
}

bool is_unset(const Json& json) {
  return json.is_array() ? std::all_of(json.begin(), json.end(), is_unset)
                         : json.is_null() || json == false;
}

class Functional {
 public:
  Functional(const KerasLayer& model, KerasContext& context) : model_(model), context_(context) {}

  Values call(const Values& inputs) {
    const std::vector<const KerasLayer*> ports = input_layers(model_);
    if (ports.size() != inputs.size())
      refuse("a model of {} inputs is given {}; the file is damaged", ports.size(), inputs.size());
    for (std::size_t i = 0; i < ports.size(); ++i) results_[{ports[i], 0}] = Values{inputs[i]};
    // In the file's order, which keeps the recursion shallow.
    for (const KerasLayer& layer : model_.children) {
      for (std::size_t call = 0; layer.calls != nullptr && call < layer.calls->size(); ++call)
        result_of(layer, call);
    }
    Values outputs;
    for (const Json* reference : references_in(model_.config->at("output_layers")))
      outputs.push_back(resolve(*reference, true));
    return outputs;
  }

 private:
  /// Nothing, if the call was refused.
  const std::optional<Values>& result_of(const KerasLayer& layer, std::size_t call) {
    if (const auto known = results_.find({&layer, call}); known != results_.end())
      return known->second;
    if (!open_.insert({&layer, call}).second)
      refuse("its layers form a cycle; the file is damaged");
    std::optional<Values> result;
    context_.refusals.attempt(describe(layer.source), [&] {
      with_json([&] {
        result = call_layer(layer, arguments_of(layer, layer.calls->at(call)), context_);
      });
    });
    return results_[{&layer, call}] = result;
  }

  /// A nested model's own graph counts as its call 0: in Keras 2 always, in Keras 3 only among the
  /// outputs.
  Value resolve(const Json& reference, bool is_output) {
    const KerasLayer& layer = child_named(model_, reference.at(0));
    const bool counts_itself =
        context_.keras_version < 3 ? layer.is_model() : is_output && layer.kind() == "Functional";
    const bool once = layer.calls == nullptr || layer.calls->size() <= 1;
    if (layer.calls == nullptr && results_.count({&layer, 0}) == 0)
      refuse("{} is never called; the file is damaged", literal(layer.source.name));
    const std::optional<Values>& result =
        result_of(layer, once ? 0 : reference.at(1).get<std::size_t>() - (counts_itself ? 1 : 0));
    if (!result) throw AfterRefusal();
    const auto output = reference.at(2).get<std::size_t>();
    if (output >= result->size())
      refuse("{} has no output {}; the file is damaged", literal(layer.source.name), output);
    return (*result)[output];
  }

  void add_values(const Json& wrapped, Arguments& arguments) {
    const Json& json = unwrapped(wrapped);
    if (is_reference(json)) {
      arguments.inputs.push_back(json[0] == "_CONSTANT_VALUE"
                                     ? context_.builder.declare(tensor_of(json[2]))
                                     : resolve(json, false));
    } else if (json.is_object() && json.value("class_name", "") == "__keras_tensor__") {
      add_values(json.at("config").at("keras_history"), arguments);
    } else if (holds_numbers(json)) {
      arguments.inputs.push_back(context_.builder.declare(tensor_of(json)));
    } else if (json.is_structured()) {
      for (const Json& item : json) add_values(item, arguments);
    } else if (!json.is_null()) {
      refuse("its argument {} is not supported; replace the layer", literal(json.dump()));
    }
  }

  static bool holds_numbers(const Json& json) {
    const Json& inner = unwrapped(json);
    return inner.is_number() || (inner.is_array() && !inner.empty() &&
                                 std::all_of(inner.begin(), inner.end(), holds_numbers));
  }

  void add_keywords(const Json& keywords, Arguments& arguments) {
    for (const char* key : {"inputs", "sequences", "y", "initial_state"}) {
      if (keywords.contains(key)) add_values(keywords.at(key), arguments);
    }
    static const std::set<std::string> taken = {"inputs", "sequences", "y", "initial_state",
                                                "name"};
    for (const auto& [key, value] : keywords.items()) {
      if (key == "slice_spec") {
        arguments.indices = indices_of(value);
      } else if (taken.count(key) == 0 && !is_unset(value)) {
        refuse("its argument {} is not supported; call the layer without it", literal(key));
      }
    }
  }

  Arguments arguments_of(const KerasLayer& layer, const Json& call) {
    Arguments arguments;
    if (call.contains("args")) {
      const bool subscripts = layer.kind() == "GetItem";
      add_values(subscripts ? call.at("args").at(0) : call.at("args"), arguments);
      if (subscripts) arguments.indices = indices_of(call.at("args").at(1));
      add_keywords(call.at("kwargs"), arguments);
    } else {
      const std::vector<const Json*> references = references_in(call);
      for (const Json* reference : references) add_values(*reference, arguments);
      if (!references.empty() && references[0]->size() > 3)
        add_keywords(references[0]->at(3), arguments);
    }
    return arguments;
  }

  using Key = std::pair<const KerasLayer*, std::size_t>;
  const KerasLayer& model_;
  KerasContext& context_;
  std::map<Key, std::optional<Values>> results_;
  std::set<Key> open_;
};

Values call_in_sequence(const KerasLayer& model, Values values, KerasContext& context) {
  for (const KerasLayer& layer : model.children) {
    if (layer.kind() == "InputLayer") continue;
    const auto call = [&] { with_json([&] { values = call_layer(layer, {values}, context); }); };
    if (!context.refusals.attempt(describe(layer.source), call)) throw AfterRefusal();
  }
  return values;
}

}  // namespace

const KerasLayer& child_named(const KerasLayer& model, const std::string& name) {
  for (const KerasLayer& layer : model.children) {
    if (layer.source.name == name) return layer;
  }
  refuse("there is no layer {}; the file is damaged", literal(name));
}

std::vector<const KerasLayer*> input_layers(const KerasLayer& model) {
  if (model.kind() == "Sequential")
    return {model.children.empty() ? &model : &model.children.front()};
  std::vector<const KerasLayer*> layers;
  for (const Json* reference : references_in(model.config->at("input_layers")))
    layers.push_back(&child_named(model, reference->at(0)));
  return layers;
}

std::vector<std::string> output_names(const KerasLayer& model, std::size_t count) {
  std::vector<const Json*> references;
  if (model.kind() != "Sequential") references = references_in(model.config->at("output_layers"));
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string layer = references.empty() ? model.children.back().source.name
                                                 : references[i]->at(0).get<std::string>();
    const int earlier = uses[layer]++;
    names.push_back(earlier == 0 ? layer : fmt::format("{}:{}", layer, earlier));
  }
  return names;
}

Values call_layer(const KerasLayer& layer, const Arguments& arguments, KerasContext& context) {
  if (layer.kind() == "Sequential") return call_in_sequence(layer, arguments.inputs, context);
  if (layer.is_model()) return Functional(layer, context).call(arguments.inputs);
  const KerasEntry* const entry = find_entry(layer);
  if (entry == nullptr)
    refuse("{} is not supported here; replace it by what `kilonet ops` lists",
           literal(layer.kind()));
  context.builder.begin(layer.source);
  Call call(layer, arguments, context);
  Values results = entry->read(call);
  call.finish();
  return results;
}

}  // namespace kilonet::compiler

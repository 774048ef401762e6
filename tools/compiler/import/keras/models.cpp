// Follows the calls of Sequential and functional models.
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "import/keras/call.hpp"
#include "import/keras/models.hpp"
#include "import/keras/references.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using LayersByName = std::map<std::string, const KerasLayer*>;

LayersByName layers_by_name(const KerasLayer& model) {
  LayersByName layers;
  for (const KerasLayer& layer : model.children) layers.emplace(layer.source.name, &layer);
  return layers;
}

const KerasLayer& layer_named(const LayersByName& layers, const std::string& name) {
  if (layers.count(name) == 0) refuse("there is no layer {}; the file is damaged", literal(name));
  return *layers.at(name);
}

/// A size or a shape that the model computes from sizes. It is null for other tensors.
Json numbers_of(const Tensor& tensor) {
  if (!tensor.data || tensor.rank() > 1 || tensor.size() == 0 || tensor.size() > kHighestRank)
    return {};
  const Json list = tensor.is_float() ? Json(tensor.floats()) : Json(tensor.integers());
  return tensor.rank() == 0 ? list[0] : list;
}

/// A model casts what it is given to its input's type, and adds or drops a last axis of size 1.
Value as_input(const Call& call, const KerasLayer& port, Value x) {
  if (port.kind() != "InputLayer") return x;
  Settings settings(*port.config);
  const Shape shape = settings.input_shape();
  const auto rank = static_cast<int>(shape.size());
  if (rank > 0 && x->rank() == rank + 1 && x.dim(-1) == 1) x = squeeze(x, {-1});
  if (x->rank() + 1 == rank && shape.back() == 1) x = unsqueeze(x, {-1});
  return x->is_float() ? call.cast_to(settings.type_name(), x) : x;
}

class Functional {
 public:
  Functional(const KerasLayer& model, KerasContext& context)
      : model_(model), context_(context), layers_(layers_by_name(model)) {}

  Values call(const Values& inputs) {
    const std::vector<const KerasLayer*> ports = input_layers(model_);
    if (ports.size() != inputs.size())
      refuse("a model of {} inputs is given {}; the file is damaged", ports.size(), inputs.size());
    for (std::size_t i = 0; i < ports.size(); ++i) results_[{ports[i], 0}] = Values{inputs[i]};
    for (const KerasLayer& layer : model_.children) {
      for (std::size_t call = 0; layer.calls != nullptr && call < layer.calls->size(); ++call)
        add_with_sources({&layer, call});
    }
    Values outputs;
    for (const Json* reference : references_in(model_.config->at("output_layers")))
      outputs.push_back(resolve(*reference, true));
    return outputs;
  }

 private:
  /// A layer, and which of its calls.
  using Key = std::pair<const KerasLayer*, std::size_t>;

  /// A shared layer stands once in the file, so it may read from those after it.
  void add_with_sources(Key wanted) {
    std::set<Key> waiting;
    for (std::vector<Key> stack = {wanted}; !stack.empty();) {
      const Key key = stack.back();
      if (results_.count(key) != 0) {
        stack.pop_back();
      } else if (!waiting.insert(key).second) {
        add(key);
      } else {
        Json written = written_call(key);
        replace_references(written, [&](const Json& reference) {
          const Key source = key_of(reference, false);
          if (waiting.count(source) != 0 && results_.count(source) == 0)
            refuse("its layers form a cycle; the file is damaged");
          stack.push_back(source);
          return Json();
        });
      }
    }
  }

  static Json written_call(Key key) {
    const auto [layer, call] = key;
    if (layer->calls == nullptr || call >= layer->calls->size())
      refuse("{} has no call {}; the file is damaged", literal(layer->source.name), call);
    return as_in_keras_3(*layer, layer->calls->at(call));
  }

  /// The result is nothing, if the call is refused.
  void add(Key key) {
    const KerasLayer& layer = *key.first;
    std::optional<Values>& result = results_[key];
    Json written = written_call(key);
    KerasArguments arguments = {{}, &written};
    const auto number_tensor = [&](const Json& reference) {
      arguments.tensors.push_back(resolve(reference, false));
      const Json numbers = numbers_of(arguments.tensors.back().tensor());
      if (layer.is_operator && !numbers.is_null()) return Json(numbers);
      return Json::object({{kTensorKey, arguments.tensors.size() - 1}});
    };
    context_.refusals.attempt(describe(layer.source), [&] {
      with_json([&] {
        replace_references(written, number_tensor);
        result = call_layer(layer, arguments, context_);
      });
    });
  }

  /// A nested model's own graph counts as its call 0: in Keras 2 always, in Keras 3 only among the
  /// outputs.
  Key key_of(const Json& reference, bool is_output) const {
    const KerasLayer& layer = layer_named(layers_, reference.at(0));
    const bool counts_itself =
        context_.keras_version < 3 ? layer.is_model() : is_output && layer.kind() == "Functional";
    const bool once = layer.calls == nullptr || layer.calls->size() <= 1;
    return {&layer, once ? 0 : index_in(reference.at(1)) - (counts_itself ? 1 : 0)};
  }

  Value resolve(const Json& reference, bool is_output) const {
    const Key key = key_of(reference, is_output);
    const std::string& name = key.first->source.name;
    const auto found = results_.find(key);
    if (found == results_.end()) refuse("{} is never called; the file is damaged", literal(name));
    const std::optional<Values>& result = found->second;
    if (!result) throw AfterRefusal();
    const std::size_t output = index_in(reference.at(2));
    if (output >= result->size())
      refuse("{} has no output {}; the file is damaged", literal(name), output);
    return (*result)[output];
  }

  const KerasLayer& model_;
  KerasContext& context_;
  LayersByName layers_;
  std::map<Key, std::optional<Values>> results_;
};

/// The call of the layer that follows `model` in a Sequential, with the outputs under their keys.
Json call_after(const KerasLayer& model) {
  Json outputs = model.config->at("output_layers");
  std::size_t count = 0;
  replace_references(outputs, [&](const Json&) { return Json::object({{kTensorKey, count++}}); });
  return {{"args", Json::array({outputs})}, {"kwargs", Json::object()}};
}

/// `written` is the first layer's call, or null.
Values call_in_sequence(const KerasLayer& model, Values values, Json written,
                        KerasContext& context) {
  for (const KerasLayer& layer : model.children) {
    if (layer.kind() == "InputLayer") continue;
    const auto call = [&] {
      const bool takes_keys = layer.is_model() && !written.is_null();
      values = call_layer(layer, {values, takes_keys ? &written : nullptr}, context);
      written = layer.is_model() && layer.kind() != "Sequential" ? call_after(layer) : Json();
    };
    if (!context.refusals.attempt(describe(layer.source), [&] { with_json(call); }))
      throw AfterRefusal();
  }
  return values;
}

/// What a layer moves of uint8 stays so. A boolean that it makes has a computable form at once.
void follow_bytes(const Values& inputs, const Values& results, KerasContext& context) {
  const auto holds_bytes = [&](Value x) { return context.bytes.count(x.id()) != 0; };
  if (std::none_of(inputs.begin(), inputs.end(), holds_bytes)) return;
  for (const Value y : results) {
    if (y->type == ElementType::kUint8 && context.computable.count(y.id()) == 0)
      context.bytes.insert(y.id());
  }
}

Values read_model(Call& call) {
  const KerasLayer& model = call.layer();
  const bool is_sequence = model.kind() == "Sequential";
  const std::vector<const KerasLayer*> ports = input_layers(model);
  const Json* const written = call.arguments().written;
  Values inputs = inputs_for(model, call);
  if (is_sequence && ports[0] != &model && ports[0]->is_model() && written != nullptr)
    return call_in_sequence(model, call.arguments().tensors, *written, call.context());
  for (std::size_t i = 0; i < std::min(ports.size(), inputs.size()); ++i)
    inputs[i] = as_input(call, *ports[i], inputs[i]);
  return is_sequence ? call_in_sequence(model, inputs, {}, call.context())
                     : Functional(model, call.context()).call(inputs);
}

}  // namespace

std::vector<const KerasLayer*> input_layers(const KerasLayer& model) {
  if (model.kind() == "Sequential")
    return {model.children.empty() ? &model : &model.children.front()};
  const LayersByName all = layers_by_name(model);
  std::vector<const KerasLayer*> layers;
  for (const Json* reference : references_in(model.config->at("input_layers")))
    layers.push_back(&layer_named(all, reference->at(0)));
  return layers;
}

std::vector<std::string> output_names(const KerasLayer& model, std::size_t count) {
  std::vector<const Json*> references;
  if (model.children.empty()) refuse("the model has no layers; add some");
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

Values inputs_for(const KerasLayer& model, Call& call) {
  if (!model.is_model() || call.arguments().written == nullptr || !call.has("inputs"))
    return call.inputs();
  const Json ports = model.kind() == "Sequential"
                         ? Json::array({input_layers(model)[0]->source.name, 0, 0})
                         : model.config->at("input_layers");
  return call.values_in(in_order_of(ports, *call.find("inputs")));
}

std::string port_key(const KerasLayer& model, const char* ports, std::size_t index) {
  if (model.kind() == "Sequential") return "";
  const Json& all = unwrapped(model.config->at(ports));
  if (!all.is_object() || all.size() != references_in(all).size()) return "";
  return std::next(all.begin(), static_cast<std::ptrdiff_t>(index)).key();
}

Values call_layer(const KerasLayer& layer, const KerasArguments& arguments, KerasContext& context) {
  static constexpr KerasEntry kModel = {"", read_model};
  const KerasEntry* const entry = layer.is_model() ? &kModel : find_entry(layer);
  if (entry == nullptr)
    refuse("{} is not supported here; replace it by what `kilonet ops` lists",
           literal(layer.kind()));
  context.builder.begin(layer.source);
  Call call(layer, arguments, context, entry->parameters);
  Values results = entry->read(call);
  if (results.empty()) refuse("it has no outputs; the file is damaged");
  if (layer.is_operator && call.has("dtype")) {
    for (Value& y : results) y = call.cast_to(call.text("dtype", ""), y);
  }
  call.finish();
  follow_bytes(arguments.tensors, results, context);
  return results;
}

}  // namespace kilonet::compiler

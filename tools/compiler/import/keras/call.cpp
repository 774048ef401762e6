#include "import/keras/call.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Every argument by its name.
std::shared_ptr<const Json> named_arguments(const KerasArguments& arguments,
                                            const char* parameters) {
  Json named = Json::object();
  if (arguments.written == nullptr) {
    for (std::size_t i = 0; i < arguments.tensors.size(); ++i)
      named["inputs"].push_back({{kTensorKey, i}});
    return std::make_shared<Json>(std::move(named));
  }
  named = arguments.written->at("kwargs");
  const Json& positional = arguments.written->at("args");
  const std::vector<std::string> names = words_of(parameters);
  if (names.empty() && positional.size() > 1) {
    named["inputs"] = positional;
  } else if (positional.size() > names.size() + 1) {
    refuse("it has {} arguments; call the layer with keywords", positional.size());
  } else {
    for (std::size_t i = 0; i < positional.size(); ++i)
      named[i == 0 ? "inputs" : names[i - 1]] = positional.at(i);
  }
  return std::make_shared<Json>(std::move(named));
}

/// That of a TensorFlow function says nothing of it, nor that of a model.
const Json& options_of(const KerasLayer& layer) {
  static const Json none = Json::object();
  return layer.is_tensorflow() || layer.is_model() ? none : *layer.config;
}

}  // namespace

Call::Call(const KerasLayer& layer, const KerasArguments& arguments, KerasContext& context,
           const char* parameters)
    : Call(layer, arguments, context, named_arguments(arguments, parameters)) {}

Call::Call(const KerasLayer& layer, const KerasArguments& arguments, KerasContext& context,
           std::shared_ptr<const Json> named)
    : Settings(options_of(layer), named.get()),
      layer_(layer),
      arguments_(arguments),
      context_(context),
      named_(std::move(named)) {}

Value Call::value_of(const Json& json) const {
  if (holds_numbers(json)) return builder().declare(tensor_of(json, true));
  const Json& inner = unwrapped(json);
  if (inner.is_array()) {
    Values items;
    for (const Json& item : inner) items.push_back(value_of(item));
    return stack(alike(items), 0);
  }
  const std::size_t index = index_in(inner.at(kTensorKey));
  if (index >= arguments_.tensors.size()) refuse("it names a tensor too many; the file is damaged");
  return arguments_.tensors[index];
}

/// The inputs of a layer may nest, in lists and by names.
void Call::add_values(const Json& json, Values& values) const {
  const Json& inner = unwrapped(json);
  if (inner.is_null()) return;
  if (!inner.is_structured() || inner.contains(kTensorKey))
    return values.push_back(value_of(inner));
  for (const Json& item : inner) {
    if (layer_.is_operator || holds_numbers(item)) {
      values.push_back(value_of(item));
    } else {
      add_values(item, values);
    }
  }
}

Values Call::values_in(const Json& json) const {
  Values values;
  add_values(json, values);
  return values;
}

Value Call::tensor(const std::string& key) {
  if (key == "inputs" && !layer_.is_operator) {
    const Values all = inputs();
    if (all.size() != 1) refuse("it has {} inputs, not 1; the file is damaged", all.size());
    return all[0];
  }
  if (!has(key)) refuse("the file lacks its argument {}; pass it by its name", key);
  return value_of(*find(key));
}

Values Call::inputs() {
  Values values;
  for (const char* key : {"inputs", "sequences", "query", "initial_state"}) {
    if (has(key)) add_values(*find(key), values);
  }
  if (values.empty()) refuse("it has no inputs; the file is damaged");
  return values;
}

Values Call::real_inputs() {
  Values values = inputs();
  for (Value& value : values) value = real(value);
  return values;
}

Value Call::computable(Value x) const {
  if (x->is_float() || x->type == ElementType::kInt32) return x;
  const auto known = context_.computable.find(x.id());
  if (known != context_.computable.end()) return known->second;
  const Value result = cast(x, x->is_index() ? ElementType::kInt32 : ElementType::kFloat32);
  context_.computable.emplace(x.id(), result);
  return result;
}

Value Call::real(Value x) const { return cast(computable(x), ElementType::kFloat32); }

Values Call::alike(Values values) const {
  for (Value& value : values) value = computable(value);
  if (std::any_of(values.begin(), values.end(), [](Value value) { return value->is_float(); })) {
    for (Value& value : values) value = real(value);
  }
  return values;
}

/// A plain whole number takes the type of the other operand.
void Call::require_room(const Values& operands) const {
  const auto is_narrow = [&](Value x) {
    return x->type == ElementType::kUint8 ? context_.bytes.count(x.id()) != 0
                                          : bytes_of(x->type) < 4;
  };
  const auto widens = [&](Value x) { return !is_narrow(x) && !(x->data && x->is_index()); };
  if (std::any_of(operands.begin(), operands.end(), is_narrow) &&
      std::none_of(operands.begin(), operands.end(), widens))
    refuse("Keras computes it in 8 or 16 bits, and wraps; cast its inputs to float32 or int32");
}

Value Call::stated_as(const Tensor& format, Value x) const {
  const Value stated = as_output(x, format);
  context_.computable.emplace(stated.id(), x);
  return stated;
}

Value Call::boolean(Value truth) const { return stated_as(boolean_format(), truth); }

Value Call::cast_to(const std::string& type, Value x) const {
  // Narrow integers do not pass through float, which the quantiser would round.
  const auto whole = [&] { return cast(x->is_index() ? computable(x) : x, ElementType::kInt32); };
  if (type == "bool") return boolean(truth_of(computable(x)));
  if (type == "float32" || type == "float64" || type == "float16" || type == "bfloat16")
    return real(x);
  if (type == "int32") return whole();
  if (type == "int64") return stated_as({"", ElementType::kInt64, {}, {}, {}}, whole());
  if (type == "uint8") {
    const Value y = cast(computable(x), ElementType::kUint8);
    context_.bytes.insert(y.id());
    return y;
  }
  if (type == "int8") return cast(computable(x), ElementType::kInt8);
  refuse("its type {} is not supported; use float32 or int32", literal(type));
}

Value Call::weight() {
  if (used_weights_ == layer_.weights.size())
    refuse("the file lacks weights for it; build the model, and save it again");
  return builder().declare(layer_.weights[used_weights_++]);
}

std::optional<Value> Call::weight_if(const std::string& flag_key) {
  return flag(flag_key, true) ? weight() : std::optional<Value>();
}

std::optional<Value> Call::bias_for(Value kernel, const Shape& shape) {
  if (flag("use_bias", true)) return weight();
  if (!builder().is_trained()) return std::nullopt;
  return builder().add_bias(kernel, {layer_.bias_name, ElementType::kFloat32, shape, {}, {}});
}

void Call::finish() const {
  require_all_used();
  if (used_weights_ == layer_.weights.size()) return;
  refuse("it has {} weights, not {}; save the model in float32, not quantised",
         layer_.weights.size(), used_weights_);
}

}  // namespace kilonet::compiler

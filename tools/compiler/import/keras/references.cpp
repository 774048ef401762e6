#include "import/keras/references.hpp"

#include <nlohmann/json.hpp>

namespace kilonet::compiler {
namespace {

/// [layer, call, output], perhaps with keywords after them.
bool is_reference(const Json& json) {
  return json.is_array() && json.size() >= 3 && json[0].is_string() && json[1].is_number();
}

/// Keras 2 writes a constant in the place of the output.
bool is_constant(const Json& reference) { return reference[0] == "_CONSTANT_VALUE"; }

void collect_references(const Json& json, std::vector<const Json*>& found) {
  if (is_reference(json)) return found.push_back(&json);
  for (const Json& item : unwrapped(json)) {
    if (item.is_structured()) collect_references(item, found);
  }
}

/// Before TensorFlow 2.4, a call lists an operation's tensors. Its configuration has the constants
/// that stand between them, and the attributes.
Json call_of_raw_operation(const Json& config, const Json& call) {
  const Json& constants = config.at("constants");
  const std::vector<const Json*> tensors = references_in(call);
  Json positional = Json::array();
  for (std::size_t next = 0;;) {
    const auto constant = constants.find(std::to_string(positional.size()));
    if (constant == constants.end() && next == tensors.size()) break;
    positional.push_back(constant != constants.end() ? *constant : *tensors[next++]);
  }
  Json keywords = Json::object();
  const Json attributes = config.at("node_def").value("attr", Json::object());
  for (const auto& [key, value] : attributes.items()) {
    if (key == "keep_dims") {
      keywords["keepdims"] = value.value("b", false);
    } else if (!value.contains("type")) {
      keywords[key] = value;
    }
  }
  return {{"args", positional}, {"kwargs", keywords}};
}

}  // namespace

std::vector<const Json*> references_in(const Json& json) {
  std::vector<const Json*> found;
  collect_references(json, found);
  return found;
}

/// Keras 2 writes the first argument, and the keywords into each of its references.
Json as_in_keras_3(const KerasLayer& layer, const Json& call) {
  if (call.contains("args")) return call;
  if (layer.is_tensorflow() && layer.config->contains("node_def"))
    return call_of_raw_operation(*layer.config, call);
  const std::vector<const Json*> references = references_in(call);
  const bool has_keywords = !references.empty() && references[0]->size() > 3;
  return {{"args", Json::array({call})},
          {"kwargs", has_keywords ? references[0]->at(3) : Json::object()}};
}

Json in_order_of(const Json& ports, const Json& argument) {
  const Json& wanted = unwrapped(ports);
  const Json& given = unwrapped(argument);
  Json list = Json::array();
  if (given.is_array() && wanted.is_array() && !is_reference(wanted) &&
      given.size() == wanted.size()) {
    for (std::size_t i = 0; i < given.size(); ++i) list.push_back(in_order_of(wanted[i], given[i]));
  } else if (!given.is_object() || given.contains(kTensorKey)) {
    return argument;
  } else if (wanted.is_object()) {
    for (const auto& [key, port] : wanted.items()) {
      // Where a key is missing, Keras 2 goes by the order of the keys.
      if (!given.contains(key)) return argument;
      list.push_back(in_order_of(port, given[key]));
    }
  } else {
    for (const Json* port : references_in(wanted)) {
      const std::string name = port->at(0);
      if (!given.contains(name)) return argument;
      list.push_back(given[name]);
    }
  }
  return list;
}

void replace_references(Json& json, const std::function<Json(const Json&)>& replace) {
  if (is_reference(json)) {
    json = is_constant(json) ? Json(json[2]) : replace(json);
  } else if (json.is_object() && json.value("class_name", "") == "__keras_tensor__") {
    json = replace(unwrapped(json.at("config").at("keras_history")));
  } else if (json.is_structured()) {
    for (Json& item : json) replace_references(item, replace);
  }
}

}  // namespace kilonet::compiler

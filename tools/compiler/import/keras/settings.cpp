#include "import/keras/settings.hpp"

#include <nlohmann/json.hpp>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Calls `visit` for each value that is no list.
template <typename Visit>
void for_each_leaf(const Json& json, Visit visit) {
  if (!unwrapped(json).is_array()) return visit(unwrapped(json));
  for (const Json& item : unwrapped(json)) for_each_leaf(item, visit);
}

bool matters_only_in_training(const std::string& key) {
  static const std::set<std::string> keys = {"batch_input_shape",
                                             "dropout",
                                             "dtype",
                                             "implementation",
                                             "lora_alpha",
                                             "lora_rank",
                                             "momentum",
                                             "name",

                                             "recurrent_dropout",
                                             "renorm",
                                             "renorm_clipping",
                                             "renorm_momentum",
                                             "seed",

                                             "synchronized",
                                             "trainable",
                                             "unit_forget_bias",
                                             "unroll",
                                             "zero_output_for_mask"};
  const std::string last_word = key.substr(key.rfind('_') + 1);
  return keys.count(key) != 0 || last_word == "initializer" || last_word == "regularizer" ||
         last_word == "constraint";
}

}  // namespace

const Json& unwrapped(const Json& json) {
  if (!json.is_object()) return json;
  const std::string kind = json.value("class_name", "");
  if (kind != "__tuple__" && kind != "__numpy__" && kind != "__tensor__") return json;
  return json.contains("items") ? json.at("items") : json.at("config").at("value");
}

Tensor tensor_of(const Json& json) {
  Tensor tensor;
  for (const Json* level = &unwrapped(json); level->is_array(); level = &unwrapped(level->at(0))) {
    tensor.shape.push_back(static_cast<int>(level->size()));
  }
  Floats values;
  for_each_leaf(json, [&](const Json& leaf) { values.push_back(leaf.get<float>()); });
  tensor.set_floats(values);
  return tensor;
}

const Json* Settings::find(const std::string& key) {
  asked_.insert(key);
  const auto found = config_.find(key);
  return found == config_.end() || found->is_null() ? nullptr : &unwrapped(*found);
}

/// Python lets a flag be a number.
bool Settings::flag(const std::string& key, bool otherwise) {
  return number(key, otherwise ? 1 : 0) != 0;
}

int Settings::integer(const std::string& key, int otherwise) { return sizes(key, 1, otherwise)[0]; }

float Settings::number(const std::string& key, float otherwise) {
  return has(key) ? find(key)->get<float>() : otherwise;
}

std::string Settings::text(const std::string& key, const std::string& otherwise) {
  return has(key) ? find(key)->get<std::string>() : otherwise;
}

std::vector<int> Settings::integers(const std::string& key) {
  std::vector<int> values;
  if (!has(key)) return values;
  for_each_leaf(*find(key), [&](const Json& leaf) {
    values.push_back(leaf.is_null() ? kOpen : to_int(leaf.get<std::int64_t>()));
  });
  return values;
}

std::vector<int> Settings::sizes(const std::string& key, int count, int otherwise) {
  std::vector<int> values = integers(key);
  if (values.size() <= 1) values.assign(count, values.empty() ? otherwise : int{values[0]});
  if (static_cast<int>(values.size()) != count)
    refuse("its {} needs {} values; the file is damaged", key, count);
  return values;
}

std::optional<Tensor> Settings::numbers(const std::string& key) {
  return has(key) ? tensor_of(*find(key)) : std::optional<Tensor>();
}

void Settings::skip_all() {
  for (const auto& item : config_.items()) asked_.insert(item.key());
}

void Settings::require_all_used() const {
  for (const auto& [key, value] : config_.items()) {
    if (value.is_null() || value == false || asked_.count(key) != 0 ||
        matters_only_in_training(key))
      continue;
    refuse("its option {} is not supported; leave it at its default", literal(key));
  }
}

}  // namespace kilonet::compiler

#include "import/keras/settings.hpp"

#include <algorithm>
#include <cctype>
#include <cfloat>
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

bool is_unset(const Json& json) {
  const Json& inner = unwrapped(json);
  return inner.is_array() ? std::all_of(inner.begin(), inner.end(), is_unset)
                          : inner.is_null() || inner == false;
}

bool is_tensor(const Json& json) { return json.is_object() && json.contains(kTensorKey); }

/// Python lets a truth value be a number.
double number_of(const Json& json) {
  if (is_tensor(json))
    refuse("one of its options depends on the model's inputs; make it a constant");
  return json.is_boolean() ? static_cast<double>(json.get<bool>()) : json.get<double>();
}

std::int64_t whole_number_of(const Json& json) {
  const double number = number_of(json);
  if (number != std::floor(number)) refuse("{} is no whole number; the file is damaged", number);
  return static_cast<std::int64_t>(std::clamp(number, -0x1p62, 0x1p62));
}

float float_of(const Json& json) {
  const double number = number_of(json);
  return static_cast<float>(std::abs(number) > double(FLT_MAX) ? number * HUGE_VAL : number);
}

Index index_of(const Json& json) {
  if (json.is_null()) return {Index::Kind::kNewAxis};
  if (json.is_number() || is_tensor(json)) return {Index::Kind::kOne, {whole_number_of(json), {}}};
  if (json.value("class_name", "") == "__ellipsis__") return {Index::Kind::kEllipsis};
  Settings slice(json.contains("config") ? json.at("config") : json);
  const auto end = [&](const char* key) {
    return slice.has(key) ? whole_number_of(*slice.find(key)) : std::optional<std::int64_t>();
  };
  Index index = {Index::Kind::kStride, {end("start"), end("stop"), end("step").value_or(1)}};
  slice.require_all_used();
  return index;
}

}  // namespace

const Json& unwrapped(const Json& json) {
  if (!json.is_object()) return json;
  const std::string kind = json.value("class_name", "");
  if (kind != "__tuple__" && kind != "__numpy__" && kind != "__tensor__") return json;
  return json.contains("items") ? json.at("items") : json.at("config").at("value");
}

bool holds_numbers(const Json& json) {
  const Json& inner = unwrapped(json);
  return inner.is_number() || inner.is_boolean() ||
         (inner.is_array() && !inner.empty() &&
          std::all_of(inner.begin(), inner.end(), holds_numbers));
}

Tensor tensor_of(const Json& json, bool keeps_whole) {
  Tensor tensor;
  for (const Json* level = &unwrapped(json); level->is_array(); level = &unwrapped(level->at(0))) {
    tensor.shape.push_back(static_cast<int>(level->size()));
  }
  Floats values;
  Integers whole;
  for_each_leaf(json, [&](const Json& leaf) {
    values.push_back(float_of(leaf));
    if (!leaf.is_number_float() && std::abs(number_of(leaf)) <= INT32_MAX)
      whole.push_back(whole_number_of(leaf));
  });
  if (keeps_whole && whole.size() == values.size()) {
    tensor.type = ElementType::kInt32;
    tensor.set_integers(whole);
  } else {
    tensor.set_floats(values);
  }
  return tensor;
}

std::size_t index_in(const Json& json) {
  const std::int64_t index = whole_number_of(json);
  if (index < 0) refuse("{} is no index; the file is damaged", index);
  return index;
}

std::string snake_case(const std::string& name) {
  const auto is_lower = [&](std::size_t i) {
    return std::islower(static_cast<unsigned char>(name[i])) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto c = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(c) != 0 && (is_lower(i - 1) || is_lower(i + 1))) result += '_';
    result += static_cast<char>(std::tolower(c));
  }
  return result;
}

const Json* Settings::find(const std::string& key) {
  asked_.insert(key);
  const Json& source = arguments_ != nullptr && arguments_->contains(key) ? *arguments_ : config_;
  const auto found = source.find(key);
  return found == source.end() || found->is_null() ? nullptr : &unwrapped(*found);
}

bool Settings::is_text(const std::string& key) { return has(key) && find(key)->is_string(); }
bool Settings::is_list(const std::string& key) { return has(key) && find(key)->is_array(); }

bool Settings::flag(const std::string& key, bool otherwise) {
  return number(key, otherwise ? 1 : 0) != 0;
}

int Settings::integer(const std::string& key, int otherwise) { return sizes(key, 1, otherwise)[0]; }

float Settings::number(const std::string& key, float otherwise) {
  return has(key) ? float_of(*find(key)) : otherwise;
}

std::string Settings::text(const std::string& key, const std::string& otherwise) {
  return has(key) ? find(key)->get<std::string>() : otherwise;
}

std::vector<int> Settings::integers(const std::string& key) {
  std::vector<int> values;
  if (!has(key)) return values;
  for_each_leaf(*find(key), [&](const Json& leaf) {
    values.push_back(leaf.is_null() ? kOpen : to_int(whole_number_of(leaf)));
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

std::vector<Index> Settings::indices(const std::string& key) {
  if (!has(key)) return {{Index::Kind::kNewAxis}};
  if (!find(key)->is_array()) return {index_of(*find(key))};
  std::vector<Index> indices;
  for (const Json& item : *find(key)) indices.push_back(index_of(item));
  return indices;
}

std::string Settings::type_name() {
  const Json* const type = find("dtype");
  return type != nullptr && type->is_object() ? type->at("config").value("name", "float32")
                                              : text("dtype", "float32");
}

void Settings::require(const std::string& key, const std::string& supported) {
  if (const std::string given = text(key, supported); given != supported)
    refuse("its {} {} is not supported; use {}", key, literal(given), supported);
}

void Settings::require(const std::string& key, int supported) {
  if (const int given = integer(key, supported); given != supported)
    refuse("its {} {} is not supported; use {}", key, given, supported);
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
  if (arguments_ == nullptr) return;
  for (const auto& [key, value] : arguments_->items()) {
    if (!is_unset(value) && asked_.count(key) == 0 && key != "name")
      refuse("its argument {} is not supported; call the layer without it", literal(key));
  }
}

}  // namespace kilonet::compiler

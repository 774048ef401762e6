#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "builder/moves.hpp"

namespace kilonet::compiler {

using Json = nlohmann::json;

/// Among the arguments of a call, {kTensorKey: i} stands for its tensor i.
inline constexpr const char* kTensorKey = "__tensor_index__";

/// A layer's configuration, and the arguments of its call. It remembers what was asked, so that no
/// option goes unnoticed. An option that is null counts as absent.
class Settings {
 public:
  /// `arguments` may be null.
  explicit Settings(const Json& config, const Json* arguments = nullptr)
      : config_(config), arguments_(arguments) {}

  bool has(const std::string& key) { return find(key) != nullptr; }
  bool is_text(const std::string& key);
  bool is_list(const std::string& key);
  const Json* find(const std::string& key);

  /// For an option that has two names: the one that is given.
  std::string either(const std::string& key, const std::string& other) {
    return has(key) ? key : other;
  }

  bool flag(const std::string& key, bool otherwise);
  int integer(const std::string& key, int otherwise);
  float number(const std::string& key, float otherwise);
  std::string text(const std::string& key, const std::string& otherwise);

  /// One integer or nested lists of them, flat. A null is kOpen.
  std::vector<int> integers(const std::string& key);

  /// One for each of `count` axes. A single one stands for all.
  std::vector<int> sizes(const std::string& key, int count, int otherwise);

  /// One number, or nested lists of them.
  std::optional<Tensor> numbers(const std::string& key);

  /// What stands in the brackets of x[...].
  std::vector<Index> indices(const std::string& key);

  /// The option "dtype", which may be a policy.
  std::string type_name();
  /// Of an InputLayer, with its batch. It is empty if the file gives none.
  Shape input_shape() { return integers(either("batch_shape", "batch_input_shape")); }

  /// Refuses another value than the one that is supported.
  void require(const std::string& key, const std::string& supported);
  void require(const std::string& key, int supported);

  /// For a layer that acts only in training.
  void skip_all();

  /// Refuses an option that is set, was never asked for, and may matter outside training.
  void require_all_used() const;

 private:
  const Json& config_;
  const Json* arguments_;
  std::set<std::string> asked_;
};

/// Keras 3 wraps tuples, arrays and tensors; this is what they hold.
const Json& unwrapped(const Json& json);

/// Whether it is a number or a truth value, or nested lists of them.
bool holds_numbers(const Json& json);

/// Of what holds numbers. It has floats, or if it `keeps_whole` numbers and all are, int32.
Tensor tensor_of(const Json& json, bool keeps_whole = false);

/// Refuses what is negative or no whole number.
std::size_t index_in(const Json& json);

/// "PReLU" gives "p_re_lu", and "Conv2D" "conv2d".
std::string snake_case(const std::string& name);

}  // namespace kilonet::compiler

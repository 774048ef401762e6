#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/tensor.hpp"

namespace kilonet::compiler {

using Json = nlohmann::json;

/// A layer's configuration. It remembers what was asked, so that no option goes unnoticed. An
/// option that is null counts as absent.
class Settings {
 public:
  explicit Settings(const Json& config) : config_(config) {}

  bool has(const std::string& key) { return find(key) != nullptr; }
  const Json* find(const std::string& key);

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

  /// For a layer that acts only in training.
  void skip_all();

  /// Refuses an option that is set, was never asked for, and may matter outside training.
  void require_all_used() const;

 private:
  const Json& config_;
  std::set<std::string> asked_;
};

/// Keras 3 wraps tuples, arrays and tensors; this is what they hold.
const Json& unwrapped(const Json& json);

/// One number, or nested lists of them.
Tensor tensor_of(const Json& json);

}  // namespace kilonet::compiler

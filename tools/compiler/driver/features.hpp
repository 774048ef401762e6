#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kilonet/signal/settings.hpp"
#include "support/diagnostics.hpp"

namespace kilonet::compiler {

struct FeaturesRequest {
  std::vector<std::string> recordings;
  /// By number, or empty to count them by their names.
  std::vector<std::string> classes;
  std::string output;
  std::string header;
  std::string name = "audio";
  signal::Settings (*preset)(signal::Sizes) = nullptr;
  /// Without a `high`, half the sample rate.
  signal::Sizes sizes = {16000, 0, 0, 0, 0, 0};
  /// What the user sets otherwise than the preset.
  std::vector<std::function<void(signal::Settings&)>> changes;
  bool fixed_point = false;
  std::optional<int> samples;
  std::optional<int> channel;
};

/// Returns a summary of what it wrote.
std::string write_features(const FeaturesRequest& request, Diagnostics& diagnostics);

}  // namespace kilonet::compiler

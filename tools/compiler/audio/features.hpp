#pragma once

#include <string>
#include <vector>

#include "data/npy.hpp"
#include "kilonet/signal/settings.hpp"

namespace kilonet::compiler {

struct FeatureOptions {
  signal::Settings settings;
  bool fixed_point = false;
};

/// Refuses settings that the library does not take.
void require_valid(const signal::Settings& settings);

/// The bands that lie between two bins, and so stay at the floor.
int count_empty_bands(const signal::Settings& settings);

/// A header that gives firmware the settings as `name::kSettings`, and the names of the classes.
std::string settings_header(const FeatureOptions& options, const std::string& name,
                            const std::vector<std::string>& classes);

/// The spectrogram of each clip of `samples`, by the library's own code. `pcm` holds them in a row.
Array features_of(const std::string& pcm, int samples, const FeatureOptions& options);

}  // namespace kilonet::compiler

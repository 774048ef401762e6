// Sound files, and folders of them by class.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

struct Recordings {
  std::vector<Path> files;
  /// Both are empty unless the files lie in folders by class. A label is an index of `classes`.
  std::vector<std::string> classes = {};
  std::vector<std::int32_t> labels = {};
};

/// Each path is a sound file, or a folder of WAV files. Several such folders are classes, as are
/// the folders within a single one. Files and classes come in the order of their names.
Recordings find_recordings(const std::vector<std::string>& paths);

/// For `channel`: the mean of all.
inline constexpr int kMeanOfChannels = -1;

/// Its samples in 16 bits, as a microphone gives them. Channels that differ need a `channel`.
std::vector<std::int16_t> read_recording(const Path& path, int sample_rate,
                                         std::optional<int> channel);

}  // namespace kilonet::compiler

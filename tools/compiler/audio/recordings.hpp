// Reads sound files.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

/// For `channel`: the mean of all.
inline constexpr int kMeanOfChannels = -1;

/// Its samples in 16 bits, as a microphone gives them. Channels that differ need a `channel`.
std::vector<std::int16_t> read_recording(const Path& path, int sample_rate,
                                         std::optional<int> channel);

}  // namespace kilonet::compiler

// The figures of a finished run, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "firmware.hpp"
#include "machine.hpp"

namespace kilonet::simulator {

[[nodiscard]] std::string format_summary(const Firmware& firmware, const Run& run);

/// One line a function; those under 0.1% of the run share the last line.
[[nodiscard]] std::string format_profile(const Firmware& firmware, const Run& run);

/// A second core's figures go under "second". Throws std::runtime_error if `path` cannot be
/// written.
void write_json(const std::string& path, const std::vector<Image>& images,
                const std::vector<Run>& runs);

}  // namespace kilonet::simulator

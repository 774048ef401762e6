// Finds the runs of a self-test in what a serial port gave.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kilonet::compiler {

/// What a self-test says of itself in its first line.
struct TestIdentity {
  std::uint64_t model = 0;
  std::uint64_t build = 0;
  std::uint64_t samples = 0;
  std::size_t sample_count = 0;
};

/// The sample, the tensor, and the index of the line's first float or else 0.
using LineKey = std::array<std::size_t, 3>;

/// The lines of one run that arrived whole. Any of them may be missing.
struct DeviceRun {
  std::optional<TestIdentity> identity;
  /// A checksum, or the bits of floats.
  std::map<LineKey, std::vector<std::uint32_t>> lines;
  /// The board's own count of samples with wrong outputs, from the last line.
  std::optional<std::size_t> failures;
};

/// Skips all else: other text, bytes that are not printable, and lines whose checksum is wrong.
std::vector<DeviceRun> runs_in(std::string log);

}  // namespace kilonet::compiler

#include "verify/device_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <string_view>

#include "kilonet/selftest/log.hpp"

namespace kilonet::compiler {
namespace {

using selftest::detail::kLineBytes;
constexpr std::string_view kMarker = selftest::detail::kMarker;

/// The words of the line that `text` starts with, if its checksum holds.
std::optional<std::string> checked_words(std::string_view text) {
  const std::size_t end = text.find(" *", kMarker.size());
  if (end == std::string_view::npos) return std::nullopt;
  const std::string sum = fmt::format(" *{:08x}", selftest::detail::checksum(text.data(), end));
  if (text.substr(end, sum.size()) != sum) return std::nullopt;
  return std::string(text.substr(kMarker.size(), end - kMarker.size()));
}

/// A run's keys rise. So one that does not belongs to a later run, whose first line is lost.
void add_values(std::vector<DeviceRun>& runs, std::istream& words, bool are_floats) {
  LineKey key = {};
  words >> key[0] >> key[1];
  if (are_floats) words >> key[2];
  std::vector<std::uint32_t> values;
  for (std::uint32_t value = 0; words >> std::hex >> value;) values.push_back(value);
  if (runs.empty() || runs.back().failures ||
      (!runs.back().lines.empty() && key <= runs.back().lines.rbegin()->first))
    runs.emplace_back();
  runs.back().lines[key] = values;
}

void add_line(std::vector<DeviceRun>& runs, const std::string& line) {
  std::istringstream words(line);
  std::string kind;
  words >> kind;
  if (kind == "begin") {
    TestIdentity& identity = runs.emplace_back().identity.emplace();
    words >> std::hex >> identity.model >> identity.build >> identity.samples >> std::dec >>
        identity.sample_count;
  } else if (kind == "sum" || kind == "floats") {
    add_values(runs, words, kind == "floats");
  } else if (kind == "PASS" || kind == "FAIL") {
    if (runs.empty() || runs.back().failures) runs.emplace_back();
    std::size_t failures = 0;
    words >> failures;
    runs.back().failures = failures;
  }
}

}  // namespace

std::vector<DeviceRun> runs_in(std::string log) {
  log.erase(std::remove_if(log.begin(), log.end(), [](char c) { return c < ' ' || c > '~'; }),
            log.end());
  std::vector<DeviceRun> runs;
  std::string previous;
  for (std::size_t at = log.find(kMarker); at != std::string::npos;
       at = log.find(kMarker, at + 1)) {
    const auto line = checked_words(std::string_view(log).substr(at, kLineBytes));
    if (!line || *line == previous) continue;
    add_line(runs, *line);
    previous = *line;
  }
  return runs;
}

}  // namespace kilonet::compiler

#include "quantise/outliers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "support/refusal.hpp"

namespace kilonet::compiler {

std::optional<std::string> outlier_in(const Samples& samples) {
  constexpr float kFar = 16;
  const std::size_t kept = std::min<std::size_t>(2 + samples.size() / 100, 1000);
  // For each input, the greatest peaks of samples, and their places.
  std::map<std::size_t, std::multimap<float, std::string>> peaks;
  samples.for_each("checking samples", [&](const Sample& sample) {
    for (std::size_t input = 0; input < sample.inputs.size(); ++input) {
      float peak = 0;
      for (const float value : sample.inputs[input]) peak = std::max(peak, std::abs(value));
      peaks[input].emplace(peak, sample.place);
      if (peaks[input].size() > kept) peaks[input].erase(peaks[input].begin());
    }
  });
  const auto is_silent = [](const auto& entry) { return entry.second.rbegin()->first == 0; };
  if (std::all_of(peaks.begin(), peaks.end(), is_silent))
    refuse("every value is 0 in every sample, which shows no range; calibrate on real samples");
  for (const auto& [input, greatest] : peaks) {
    const float usual = greatest.begin()->first;
    const auto& [peak, place] = *greatest.rbegin();
    if (peak == 0)
      return fmt::format("input {} is 0 in every sample; calibrate on real ones", input);
    if (usual > 0 && peak > kFar * usual) {
      return fmt::format(
          "{} reaches {:.3g}, and nearly all others stay within {:.3g}; it costs them precision, "
          "so remove it if it is a fault",
          place, peak, usual);
    }
  }
  return std::nullopt;
}

}  // namespace kilonet::compiler

#include "integers/conversions.hpp"

#include <algorithm>
#include <numeric>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

/// The longest stride, and then the shortest period, that describe all elements.
ConversionTable::ConversionTable(const OwnScales& scales, const Tensor& port)
    : stride(port.size()) {
  for (std::size_t axis = 0; axis < port.shape.size(); ++axis) {
    if (scales.shape.at(axis) != 1 && scales.shape[axis] != port.shape[axis])
      refuse("{} would need other scales for each time step; add --port-scales one",
             literal(port.name));
  }
  std::vector<std::pair<float, float>> pairs;
  for (const int place : scales.places(port.shape)) {
    const std::pair pair(scales.gains[place], scales.offsets[place]);
    if (!pairs.empty() && pair != pairs.back())
      stride = std::gcd(stride, static_cast<int>(pairs.size()));
    pairs.push_back(pair);
  }
  int period = stride;
  while (port.size() % period != 0 ||
         !std::equal(pairs.begin() + period, pairs.end(), pairs.begin()))
    period += stride;
  for (int i = 0; i < period; i += stride) {
    const float scale = pairs[i].first * port.scale();
    entries.push_back({scale, pairs[i].second - scale * static_cast<float>(port.zero_point())});
  }
}

}  // namespace kilonet::compiler

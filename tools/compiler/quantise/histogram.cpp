#include "quantise/histogram.hpp"

#include <algorithm>
#include <cmath>

#include "kilonet/numeric/real.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

void Histogram::add(const Floats& values) {
  // A float's exponent and four bits of its fraction, from 2^-32 to 2^32.
  constexpr int kFirst = (127 - 32) * 16;
  constexpr int kEachSign = 64 * 16;
  bins_.resize(2 * kEachSign);
  for (const float value : values) {
    if (!std::isfinite(value))
      refuse("it gives {} in float, which no integer holds; mend the sample or the model", value);
    const int size = std::clamp(static_cast<int>(detail::bits_of(std::abs(value)) >> 19) - kFirst,
                                0, kEachSign - 1);
    Bin& bin = bins_[2 * size + (value < 0 ? 1 : 0)];
    bin.count += 1;
    bin.sum += double(value);
    bin.squares += double(value) * double(value);
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }
}

std::vector<Mass> Histogram::masses() const {
  std::vector<Mass> masses;
  for (const Bin& bin : bins_) {
    if (bin.count == 0) continue;
    const double mean = bin.sum / bin.count;
    const double deviation = std::sqrt(std::max(bin.squares / bin.count - mean * mean, 0.0));
    for (const double value : {mean - deviation, mean + deviation}) {
      masses.push_back({std::clamp(value, double(low_), double(high_)), bin.count / 2});
    }
  }
  return masses;
}

}  // namespace kilonet::compiler

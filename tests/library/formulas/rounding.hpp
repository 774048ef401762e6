// The rounding rules, from their definitions and in 64 bits. Nothing here calls the library.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kilonet/numeric/rescale.hpp"

namespace kilonet::test {

constexpr std::int64_t two_to(int power) { return std::int64_t{1} << power; }

constexpr std::int64_t magnitude(std::int64_t value) { return value < 0 ? -value : value; }

/// The least n with |value| < 2^n.
constexpr int bit_length(std::int64_t value) {
  return value == 0 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(magnitude(value)));
}

template <typename Raw>
constexpr Raw saturated(std::int64_t value) {
  using Limits = std::numeric_limits<Raw>;
  return static_cast<Raw>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max()));
}

/// value / 2^power to the nearest, ties away from zero.
constexpr std::int64_t round_away(std::int64_t value, int power) {
  const std::int64_t rounded = (2 * magnitude(value) + two_to(power)) >> (power + 1);
  return value < 0 ? -rounded : rounded;
}

/// value / 2^power to the nearest, ties toward +infinity.
constexpr std::int64_t round_up(std::int64_t value, int power) {
  return (2 * value + two_to(power)) >> (power + 1);
}

/// To the nearest, ties toward +infinity, and saturated.
template <typename Raw>
Raw nearest(double steps) {
  const double within = std::clamp(steps, -0x1p40, 0x1p40);
  auto below = static_cast<std::int64_t>(within);
  if (static_cast<double>(below) > within) --below;
  return saturated<Raw>(within < static_cast<double>(below) + 0.5 ? below : below + 1);
}

/// over / under to the nearest, ties toward +infinity. `under` is positive.
constexpr std::int64_t divide_ties_up(std::int64_t over, std::int64_t under) {
  const std::int64_t rest = (over % under + under) % under;
  return (over - rest) / under + (2 * rest >= under ? 1 : 0);
}

/// TFLite's MultiplyByQuantizedMultiplier: a left shift, a doubling high multiply that nudges and
/// truncates, and a rounding right shift. TFLite leaves the left shift's overflow open; we
/// saturate.
constexpr std::int64_t multiplied(std::int64_t value, Multiplier by) {
  const std::int64_t shifted =
      saturated<std::int32_t>(value * two_to(by.exponent > 0 ? by.exponent : 0));
  const std::int64_t product = shifted * by.mantissa;
  const std::int64_t nudge = product >= 0 ? two_to(30) : 1 - two_to(30);
  return round_away((product + nudge) / two_to(31), by.exponent < 0 ? -by.exponent : 0);
}

template <typename Raw = std::int8_t>
constexpr Raw rescaled(std::int64_t sum, detail::Rescale by) {
  return saturated<Raw>(multiplied(sum, by.multiplier) + by.zero_point);
}

/// The sum that `by` takes nearest to steps + 1/2. The mantissa is positive, the exponent not.
constexpr std::int64_t sum_at_tie(std::int64_t steps, Multiplier by) {
  return (2 * steps + 1) * two_to(30 - by.exponent) / by.mantissa;
}

}  // namespace kilonet::test

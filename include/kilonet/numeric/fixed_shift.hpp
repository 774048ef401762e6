// An output stage whose shift is the same for all channels, so that saturating does it for free.
//
// A stage is a staircase of at most 255 steps. So another mantissa and addend are proved equal to
// it by checking both sides of each step.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/numeric/fused_rescale.hpp"

namespace kilonet::detail {

/// The least sum in `sums` whose result reaches `level`, or the one after the last.
constexpr std::int32_t edge_of(Rescale rescale, SumRange sums, int level) noexcept {
  const auto reaches = [&](std::int64_t sum) {
    return rescale(static_cast<std::int32_t>(sum)) >= level;
  };
  if (reaches(sums.low)) return static_cast<std::int32_t>(sums.low);
  if (!reaches(sums.high)) return static_cast<std::int32_t>(sums.high + 1);
  std::int64_t edge = (2 * (level - rescale.zero_point) - 1) *
                      (std::int64_t{1} << (30 - rescale.multiplier.exponent)) /
                      rescale.multiplier.mantissa;
  edge = lesser(greater(edge, sums.low), sums.high);
  while (!reaches(edge)) ++edge;
  while (reaches(edge - 1)) --edge;
  return static_cast<std::int32_t>(edge);
}

/// Constants for FusedRescale<8, kRectified> with this shift. If there are none, its shift is 0.
constexpr FusedConstants fit_to_shift(Rescale rescale, SumRange sums, int shift) noexcept {
  const auto [mantissa, exponent] = rescale.multiplier;
  const int up = shift + exponent - 7;
  if (!sums.fits_bits(24) || mantissa < 0 || exponent > 0 || up > 30) return {};
  const std::int64_t nearest = up >= 0 ? mantissa * (std::int64_t{1} << up)
                                       : ((std::int64_t{mantissa} >> (-up - 1)) + 1) >> 1;
  // Two roundings are exact only from the zero point up.
  const int first = greater<int>(rescale(static_cast<std::int32_t>(sums.low)),
                                 exponent < 0 ? rescale.zero_point + 1 : INT8_MIN + 1);
  const int last =
      lesser(greater(rescale(static_cast<std::int32_t>(sums.high)) + 1, first), INT8_MAX);
  constexpr int kNudges[] = {0, 1, -1};
  for (const int nudge : kNudges) {
    const std::int64_t tried = nearest + nudge;
    if (tried < 0 || tried > INT32_MAX) continue;
    std::int64_t least = -(1 << 30);
    std::int64_t most = (1 << 30) - 1;
    for (int level = first; level <= last && least <= most; ++level) {
      const std::int64_t edge = edge_of(rescale, sums, level);
      const std::int64_t step = level * (std::int64_t{1} << shift);
      if (edge <= sums.high) least = greater(least, step - (edge * tried >> 24));
      if (edge > sums.low) most = lesser(most, step - ((edge - 1) * tried >> 24) - 1);
    }
    if (least <= most)
      return {static_cast<std::int32_t>(tried), static_cast<std::int32_t>(least), shift};
  }
  return {};
}

template <int Shift>
struct FixedShift : FusedRescale<8, layout::Results::kRectified> {
  static_assert(Shift >= 1 && Shift <= 22);
  static constexpr int kShift = Shift;

  static constexpr bool holds(Rescale rescale, SumRange sums) noexcept {
    return prepare(rescale, sums).shift != 0;
  }

  static constexpr FusedConstants prepare(Rescale rescale, SumRange sums) noexcept {
    return fit_to_shift(rescale, sums, Shift);
  }
};

/// A `Shift` of 0 leaves each channel its own.
template <int GainBits, layout::Results Exact, int Shift>
using OutputStage =
    std::conditional_t<Shift == 0, FusedRescale<GainBits, Exact>, FixedShift<Shift>>;

}  // namespace kilonet::detail

// Draws inputs and constants, with extremes and ties far more often than chance would.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "formulas/rounding.hpp"
#include "harness/subject.hpp"

namespace kilonet::test {

/// Floats are sixteenths in [-8, 8), so that sums of up to 1,000 products are exact in any order.
template <typename Raw>
Raw draw_value(Random& random, Texture texture = Texture::kUniform) {
  using Limits = std::numeric_limits<Raw>;
  if constexpr (std::is_floating_point_v<Raw>) {
    return static_cast<Raw>(draw_value<std::int8_t>(random, texture)) / 16;
  } else if (texture == Texture::kUniform) {
    return static_cast<Raw>(random.between(Limits::min(), Limits::max()));
  } else if (texture == Texture::kSmall) {
    return static_cast<Raw>(random.between(-3, 3));
  } else {
    return random.one_in(2) ? Limits::min() : Limits::max();
  }
}

template <typename Raw>
void draw_values(Trial& trial, Buffer& values) {
  const Raw constant = draw_value<Raw>(trial.random, Texture::kExtreme);
  const bool is_constant = trial.texture == Texture::kConstant;
  for (int i = 0; i < values.count<Raw>(); ++i) {
    values.set(i, is_constant ? constant : draw_value<Raw>(trial.random, trial.texture));
  }
}

/// Mostly no activation, since a clamp hides errors.
template <typename Raw>
Bounds<Raw> draw_bounds(Random& random) {
  const Raw a = draw_value<Raw>(random);
  const Raw b = draw_value<Raw>(random);
  Bounds<Raw> bounds;
  if (random.one_in(8)) return {0};
  if (random.one_in(4)) bounds.low = std::min(a, b);
  if (random.one_in(4)) bounds.high = std::max(a, b);
  return bounds;
}

template <typename Raw>
Raw bounded(Raw value, Bounds<Raw> bounds) {
  return std::clamp(value, bounds.low, bounds.high);
}

inline std::int32_t draw_zero_point(Random& random) {
  return random.one_in(4) ? random.pick({-128, 0, 127}) : random.between(-64, 64);
}

/// With 2^30, every odd sum is a tie of the first rounding.
inline std::int32_t draw_mantissa(Random& random) {
  constexpr int kLeast = 1 << 30;
  constexpr int kMost = 0x7FFF'FFFF;
  return random.one_in(2) ? random.pick({kLeast, kLeast, kMost}) : random.between(kLeast, kMost);
}

/// One that takes `typical_sum` to between 16 and 256.
inline Multiplier draw_multiplier(Random& random, std::int64_t typical_sum) {
  return {draw_mantissa(random), random.between(6, 8) - bit_length(typical_sum)};
}

}  // namespace kilonet::test

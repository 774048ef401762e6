// Functions of a 16-bit value as straight pieces. The 512 even ones have the roundings of TFLite
// Micro.
#pragma once

#include <cstdint>

#include "kilonet/numeric/rounding.hpp"

namespace kilonet::detail {

inline constexpr int kKnots = 513;

/// `knots` holds the results at -32768, -32640, and so on to 32768.
KILONET_DETAIL_INLINE constexpr std::int32_t interpolate(const std::int16_t* knots,
                                                         std::int32_t x) noexcept {
  const std::int16_t* const pair = knots + 256 + (x >> 7);
  return pair[0] + (((pair[1] - pair[0]) * (x & 127) + 64) >> 7);
}

/// The pieces on each side of 0: one for each magnitude under 32, then 16 to an octave.
inline constexpr int kOctavePieces = 192;
inline constexpr int kOctaveKnots = 2 * (kOctavePieces + 1) + 1;

/// The magnitude at which a piece starts.
constexpr std::int32_t octave_knot(int piece) noexcept {
  return piece < 32 ? piece : (16 + piece % 16) << (piece / 16 - 1);
}

/// `knots` holds the results at -octave_knot(193) to octave_knot(193).
KILONET_DETAIL_INLINE constexpr std::int32_t interpolate_by_octaves(const std::int16_t* knots,
                                                                    std::int32_t x) noexcept {
  const std::int32_t side = x < 0 ? -1 : 1;
  const std::int32_t magnitude = side * x;
  const int shift = 27 - __builtin_clz(static_cast<unsigned>(magnitude | 16));
  const std::int16_t* const inner =
      knots + kOctaveKnots / 2 + side * (16 * shift + (magnitude >> shift));
  const std::int32_t within = magnitude & ((1 << shift) - 1);
  return *inner + (((inner[side] - *inner) * within + (1 << shift >> 1)) >> shift);
}

/// To the nearest, ties away from zero.
constexpr float rounded(float x) noexcept {
  const auto halves = static_cast<std::int32_t>(2 * x);
  const std::int32_t whole = (halves + (halves < 0 ? -1 : 1)) / 2;
  return static_cast<float>(whole);
}

/// The knots of `Curve::at` in Q0.15, over Curve::kWidth from 0 or up to it. Each is moved by half
/// the error in the middle of its piece. Every step is in float, which decides the last bit.
template <typename Curve>
struct Knots {
  std::int16_t values[kKnots] = {};

  constexpr Knots() noexcept {
    constexpr float kUnit = 2.0F / 65535;
    constexpr float kGain = 65536 / (kUnit * 32767 + kUnit * 32768);
    constexpr float kWidth = Curve::kWidth / 65535 * 65535;
    constexpr float kFirst = Curve::kEndsAtZero ? -kWidth : 0;
    constexpr float kStep = kWidth / 512;
    for (int i = 0; i < kKnots; ++i) {
      const float x = kFirst + static_cast<float>(i) * kStep;
      const float here = rounded(Curve::at(x) * kGain);
      const float next = Curve::at(kFirst + static_cast<float>(i + 1) * kStep) * kGain;
      const float error = rounded((next + here) / 2) - rounded(Curve::at(x + kStep / 2) * kGain);
      values[i] = saturate<std::int16_t>(
          static_cast<std::int32_t>(i == 512 ? here : here - rounded(error / 2)));
    }
  }
};

/// exp(x) from -10 to 0.
struct Decay {
  static constexpr float kWidth = 10;
  static constexpr bool kEndsAtZero = true;

  /// The 1024th power of a short series for x / 1024.
  static constexpr float at(float x) noexcept {
    const double t = static_cast<double>(x) / 1024;
    double power = 1 + t * (1 + t / 2 * (1 + t / 3 * (1 + t / 4 * (1 + t / 5 * (1 + t / 6)))));
    for (int i = 0; i < 10; ++i) power *= power;
    return static_cast<float>(power);
  }
};

/// 1 / (1 + x) from 0 to 1.
struct Reciprocal {
  static constexpr float kWidth = 1;
  static constexpr bool kEndsAtZero = false;

  static constexpr float at(float x) noexcept { return 1 / (1 + x); }
};

/// `User` delays the work until a layer needs the table.
template <typename Curve, typename User>
inline constexpr Knots<Curve> kKnotsOf;

}  // namespace kilonet::detail

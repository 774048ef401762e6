// Estimates of modelled cycles, good enough to choose between kernels and between plans. They
// follow from shapes and layouts alone.
#pragma once

#include <string>

#include "kilonet/tensor/channel.hpp"

namespace kilonet::compiler {

enum class Target { kPortable, kCortexM4, kCortexM0Plus };

/// Of a layer whose output has `pixels` pixels.
struct Cost {
  int pixels = 1;
  double per_pixel = 0;
  /// Once for each band of rows: the call, and refilling the flash cache.
  double per_call = 0;
  /// The tile takes so many pixels at a time, and fewer cost `per_part` more than their share.
  int tile_pixels = 1;
  double per_part = 0;

  double of(int some) const {
    return per_call + per_pixel * some + (some % tile_pixels == 0 ? 0 : per_part);
  }
  double whole() const { return of(pixels); }
};

/// How a patch of inputs reaches the tile.
enum class Feed { kInPlace, kByLines, kGathered, kSliding };

/// A layer with weights.
struct Work {
  Target target;
  /// Of the weight layout.
  std::string family;
  detail::Panel panel;
  layout::Shape shape;
  int weight_bytes;
  int pixels;
  bool is_float;
  Feed feed = Feed::kInPlace;
  /// The rows of its window.
  int lines = 1;
};

Cost cost_of(const Work& work);

/// A layer without weights, which reads so many values for each of `pixels`.
Cost cost_of_values(int pixels, int values, double cycles_each);

/// Of moving bytes within RAM.
inline constexpr double kCyclesPerMovedByte = 0.9;

}  // namespace kilonet::compiler

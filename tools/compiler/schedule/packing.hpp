// Chooses the fastest weight layout that is exact for a layer's weights, and packs them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "integers/filters.hpp"
#include "kilonet/tensor/channel.hpp"
#include "kilonet/tensor/memory.hpp"
#include "schedule/layer.hpp"

namespace kilonet::compiler {

/// The assembly's loop counts and offsets reach this far.
bool suits_tiles(layout::Shape shape, Target target);

struct Packed {
  std::string family;
  std::string arguments;
  detail::Panel panel;
  std::vector<Word> words;

  /// As C++.
  std::string layout() const;
};

/// How a matrix will be used.
struct MatrixUse {
  Target target;
  /// How many inputs it multiplies at a time.
  int pixels = 1;
};

/// Float weights, channel after channel, and a bias for each.
struct FloatFilters {
  Floats weights;
  Floats bias;
};

Packed pack_matrix(const Filters& filters, MatrixUse use);
Packed pack_taps(const Filters& filters, Target target);

// These give none if their layout does not hold the filters.
std::optional<Packed> pack_with_one_stage(const Filters& filters);
std::optional<Packed> pack_winograd(const Filters& filters, int window_rows);

/// A layout that gives the sums themselves. A `tolerant` one is slower, and holds more weights.
Packed pack_sums(const std::vector<layout::Int8Channel>& channels, int depth, MatrixUse use,
                 bool tolerant);

/// The channels from `second` on, if not 0, are a matrix of their own in the same layout.
Packed pack_wide(const WideFilters& filters, MatrixUse use, int second = 0);
Packed pack_wide_taps(const WideFilters& filters, Target target);
/// `block_channels` is 0 to choose the width of a block by the count of channels.
Packed pack_floats(const FloatFilters& filters, MatrixUse use, int block_channels = 0);

}  // namespace kilonet::compiler

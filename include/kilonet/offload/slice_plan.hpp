// How to cut a layer into slices of output rows and channels that fit a fast memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/open_layer.hpp"

namespace kilonet {

/// The most output rows and channels of a slice.
struct SliceSize {
  int rows;
  int channels;
};

namespace detail {

/// The places of a slice's operands in fast memory, each at a multiple of 4. The inputs start at 0.
struct SliceMap {
  int second;  ///< The weights, or the other input of a sum.
  int bias;
  int multipliers;
  int output;
  int end;
};

/// Whether each output channel reads all input channels.
constexpr bool mixes_channels(const OpenLayer& layer) noexcept {
  return layer.kind == Operator::kConv2D || layer.kind == Operator::kDense;
}

/// The output channels that one input channel feeds stay together.
constexpr int channel_granule(const OpenLayer& layer) noexcept {
  return mixes_channels(layer) ? 1 : layer.output().shape[2] / layer.input().shape[2];
}

constexpr SliceMap map_slice(const OpenLayer& layer, SliceSize size) noexcept {
  const auto padded = [](int bytes) { return 4 * divide_up(bytes, 4); };
  const TensorRef& in = layer.input();
  const TensorRef& out = layer.output();
  const int rows = lesser((size.rows - 1) * layer.rows.stride + layer.rows.span(), in.shape[0]);
  const int channels = mixes_channels(layer) ? in.shape[2] : size.channels / channel_granule(layer);
  SliceMap map = {};
  map.second = padded(rows * in.shape[1] * channels * bytes_of(in.element));
  map.bias = map.multipliers = layer.kind == Operator::kAdd ? 2 * map.second : map.second;
  auto multipliers = static_cast<int>(layer.multipliers.size());
  if (layer.has_weights()) {
    map.bias += padded(layer.weights().bytes() / out.shape[2] * size.channels);
    map.multipliers = map.bias + 4 * size.channels;
    multipliers = lesser(multipliers, size.channels);
  }
  map.output = map.multipliers + multipliers * kSizeOf<Multiplier>;
  map.end = map.output + size.rows * out.shape[1] * size.channels * bytes_of(out.element);
  return map;
}

}  // namespace detail

/// The least fast memory in which a layer can run. A custom operator cannot be sliced.
constexpr std::size_t least_fast_bytes(const OpenLayer& layer) noexcept {
  if (layer.kind == Operator::kCustom) return ~std::size_t{0};
  return static_cast<std::size_t>(
      detail::map_slice(layer, {1, detail::channel_granule(layer)}).end);
}

/// The slices that copy the least of the inputs again, and then the widest. All zero if none fits.
constexpr SliceSize plan_slices(const OpenLayer& layer, std::size_t fast_bytes) noexcept {
  using detail::divide_up;
  SliceSize best = {0, 0};
  if (layer.kind == Operator::kCustom || fast_bytes < least_fast_bytes(layer)) return best;
  const int height = layer.output().shape[0];
  const int granule = detail::channel_granule(layer);
  const int granules = layer.output().shape[2] / granule;
  const auto fits = [&](SliceSize size) {
    return static_cast<std::size_t>(detail::map_slice(layer, size).end) <= fast_bytes;
  };
  std::int64_t least = INT64_MAX;
  for (int width = granules;; width -= divide_up(width, 4)) {
    const int parts = divide_up(granules, width);
    SliceSize size = {0, divide_up(granules, parts) * granule};
    for (int more = 1 << 14; more > 0; more /= 2) {
      if (size.rows + more <= height && fits({size.rows + more, size.channels})) size.rows += more;
    }
    if (size.rows > 0) {
      // Bands overlap by the window's height less its stride. An input in one band stays put.
      const int bands = divide_up(height, size.rows);
      const int overlap = detail::greater(layer.rows.span() - layer.rows.stride, 0);
      const std::int64_t rows = std::int64_t{layer.input().shape[0] + (bands - 1) * overlap} *
                                (detail::mixes_channels(layer) && bands > 1 ? parts : 1);
      if (rows < least) best = size;
      least = detail::lesser(least, rows);
    }
    if (width == 1 || size.rows == height) return best;
  }
}

}  // namespace kilonet

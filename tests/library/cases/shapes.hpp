// Short names for the layers of the case lists, and shapes drawn at compile time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "formulas/geometry.hpp"
#include "harness/random.hpp"
#include "kilonet/tensor/block_layout.hpp"
#include "kilonet/tensor/float_layout.hpp"
#include "kilonet/tensor/plain_layout.hpp"
#include "kilonet/tensor/tap_layout.hpp"
#include "kilonet/tensor/wide_layout.hpp"

namespace kilonet::test {

template <int... Dims>
using Bytes = Tensor<Int8, Dims...>;
template <int... Dims>
using Halves = Tensor<Int16, Dims...>;

using Pointwise = Window<Axis<1>>;
using Same3x3 = Window<Axis<3, 1, 1>>;

using PlainInt8 = layout::Plain<Int8, Int8, Int8>;
template <int Block>
using Rectified = layout::Paired<Block, layout::Results::kRectified>;
template <int Block>
using Signed = layout::Paired<Block, layout::Results::kSigned>;
using layout::Split;
using RectifiedTaps = layout::Taps<layout::Results::kRectified>;
using SignedTaps = layout::Taps<layout::Results::kSigned>;

/// Number `index` of the seed's sequence, within [low, high].
constexpr int drawn(std::uint32_t seed, int index, int low, int high) {
  Random random(seed);
  for (int i = 0; i < index; ++i) random.bits();
  return random.between(low, high);
}

enum class Kind { kConvolution, kDepthwise, kStrip, kPooling };

/// The padding on each side is less than the window's span, and at most 1 for a strip.
constexpr Line draw_line(Random& random, Kind kind) {
  const bool strip = kind == Kind::kStrip;
  Line line;
  line.taps = strip ? 3 : random.between(1, 4);
  line.stride = strip ? random.between(1, 2) : random.pick({1, 1, 2, 3});
  line.dilation = strip || kind == Kind::kPooling ? 1 : random.pick({1, 1, 2});
  const int span = (line.taps - 1) * line.dilation + 1;
  const int most_padding = strip ? 1 : span - 1;
  line.padding = random.between(0, most_padding);
  const int padding = line.padding + random.between(0, most_padding);
  line.inputs = std::max(random.between(2, 9), span - padding);
  line.outputs = (line.inputs + padding - span) / line.stride + 1;
  return line;
}

constexpr Geometry draw_geometry(std::uint32_t seed, Kind kind) {
  Random random(seed);
  Geometry geometry = {draw_line(random, kind), draw_line(random, kind), random.between(1, 10)};
  const int multiplier = kind == Kind::kPooling ? 1 : random.pick({1, 1, 2, 3});
  geometry.out_channels =
      kind == Kind::kConvolution ? random.between(1, 9) : multiplier * geometry.in_channels;
  return geometry;
}

template <std::uint32_t Seed, Kind Of, typename In = Int8, typename Out = In>
struct Drawn {
  static constexpr Geometry kGeometry = draw_geometry(Seed, Of);
  static constexpr Line kRows = kGeometry.rows;
  static constexpr Line kColumns = kGeometry.columns;

  using Input = Tensor<In, kRows.inputs, kColumns.inputs, kGeometry.in_channels>;
  using Output = Tensor<Out, kRows.outputs, kColumns.outputs, kGeometry.out_channels>;
  using Window =
      kilonet::Window<Axis<kRows.taps, kRows.stride, kRows.padding, kRows.dilation>,
                      Axis<kColumns.taps, kColumns.stride, kColumns.padding, kColumns.dilation>>;

  template <template <typename...> class Layer, typename Weight, typename... Layout>
  using Weighted = Layer<Input, Weight, Output, Window, Layout...>;
};

}  // namespace kilonet::test

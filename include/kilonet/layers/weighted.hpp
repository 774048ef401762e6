// What Dense, Conv2D and DepthwiseConv2D share: their constants and their fused activation.
#pragma once

#include <type_traits>

#include "kilonet/tensor/plain_layout.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet {

template <typename In, typename Out, int Words>
struct WeightedConstants {
  In padding;          ///< The raw input that stands for 0.
  Bounds<Out> bounds;  ///< The fused activation.
  Word weights[static_cast<unsigned>(Words)];
};

namespace detail {

template <typename Input, typename Weight, typename Output>
using PlainFor = layout::Plain<typename Input::Format, Weight, typename Output::Format>;

template <typename Input, typename Weight, typename Output, typename Layout>
struct Weighted {
  static_assert(
      std::is_same_v<typename Layout::Source, typename PlainFor<Input, Weight, Output>::Source>,
      "kilonet: this weight layout is for other formats; leave it out to get Plain");

  static constexpr bool kPlain = std::is_same_v<Layout, PlainFor<Input, Weight, Output>>;

  template <int Channels, int Depth>
  using Constants = WeightedConstants<typename Input::Raw, typename Output::Raw,
                                      Layout::words({Channels, Depth})>;
};

template <typename Raw>
KILONET_KERNEL void clamp_runs(Byte* out, int runs, int run_step, int run_size,
                               const Bounds<Raw>& bounds) noexcept {
  for (; runs > 0; --runs, out += run_step) {
    for (int i = 0; i < run_size; ++i) store(out, i, clamp(load<Raw>(out, i), bounds));
  }
}

/// Tiles only saturate. That is all that a converter's ReLU asks for, since its range starts at 0;
/// narrower bounds take this second pass.
template <typename Raw>
KILONET_INLINE void apply_bounds(Byte* out, int pixels, int pixel_size, Range channels,
                                 const Bounds<Raw>& bounds) noexcept {
  if (bounds.low > Bounds<Raw>{}.low || bounds.high < Bounds<Raw>{}.high) {
    clamp_runs(out + channels.begin * kSizeOf<Raw>, pixels, pixel_size * kSizeOf<Raw>,
               channels.size(), bounds);
  }
}

}  // namespace detail
}  // namespace kilonet

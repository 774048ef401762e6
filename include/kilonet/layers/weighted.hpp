// What Dense, Conv2D and DepthwiseConv2D share: their constants and their layouts.
#pragma once

#include <type_traits>

#include "kilonet/backend/clamp.hpp"
#include "kilonet/tensor/plain_layout.hpp"
#include "kilonet/tensor/rows.hpp"

namespace kilonet::detail {

template <typename In, typename Out, int Words>
struct WeightedConstants {
  In padding;          ///< The raw input that stands for 0.
  Bounds<Out> bounds;  ///< The fused activation.
  Word weights[static_cast<unsigned>(Words)];
};

template <typename Input, typename Weight, typename Output>
using PlainFor = layout::Plain<typename Input::Format, Weight, typename Output::Format>;

template <typename Input, typename Weight, typename Output, typename Layout>
struct Weighted {
  static_assert(
      std::is_same_v<typename Layout::Source, typename PlainFor<Input, Weight, Output>::Source>,
      "kilonet::Dense or a convolution: this weight layout is for other formats; leave it out to "
      "get Plain");

  template <int Channels, int Depth>
  using Constants = WeightedConstants<typename Input::Raw, typename Output::Raw,
                                      Layout::words({Channels, Depth})>;
};

}  // namespace kilonet::detail

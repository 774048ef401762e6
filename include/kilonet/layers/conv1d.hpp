#pragma once

#include "kilonet/layers/conv2d.hpp"

namespace kilonet {
namespace detail {

/// Time is the row axis.
template <typename T>
struct AsPicture {
  static_assert(T::kRank == 2,
                "kilonet::Conv1D: wrong rank; give both tensors two axes, time and channels");
  using Type = Tensor<typename T::Format, T::dim(0), 1, T::dim(1)>;
};

}  // namespace detail

/// A convolution along time, with any stride and dilation. Padding of one span less 1 is causal.
/// A channel's weights run by tap and input channel.
template <typename InputT, typename Weight, typename OutputT, typename Time,
          typename Layout = detail::PlainFor<InputT, Weight, OutputT>>
struct Conv1D : Conv2D<typename detail::AsPicture<InputT>::Type, Weight,
                       typename detail::AsPicture<OutputT>::Type, Window<Time, Axis<1>>, Layout> {
  using Input = InputT;
  using Output = OutputT;
};

}  // namespace kilonet

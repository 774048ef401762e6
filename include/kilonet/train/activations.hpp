// The backward passes of activations. Each turns the output's gradient into the input's, in place.
#pragma once

#include "kilonet/backend/clamp.hpp"
#include "kilonet/train/slopes.hpp"

namespace kilonet {
namespace detail {

template <typename Function, typename At>
KILONET_DETAIL_KERNEL void multiply_by_slopes(const Byte* values, Byte* gradient, int count,
                                              function::Parameters parameters) noexcept {
  for (int i = 0; i < count; ++i) {
    store(gradient, i,
          load<float>(gradient, i) * slope(Function{}, At{load<float>(values, i)}, parameters));
  }
}

/// A clamped value has the very bits of a bound. Four at a time, so that the loads pipeline.
template <bool HasTop>
KILONET_DETAIL_KERNEL void stop_at_bounds(const Byte* y, Byte* gradient, int count, Word low,
                                          Word high) noexcept {
  const auto stop = [&](int i, Word bits) KILONET_DETAIL_INLINE_LAMBDA {
    if (bits == low || (HasTop && bits == high)) store(gradient, i, Word{0});
  };
  for (; count >= 4; count -= 4, y += 16, gradient += 16) {
    const Word four[] = {load<Word>(y, 0), load<Word>(y, 1), load<Word>(y, 2), load<Word>(y, 3)};
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) stop(i, four[i]);
  }
  for (int i = 0; i < count; ++i) stop(i, load<Word>(y, i));
}

}  // namespace detail

namespace train {

/// `At` is function::AtInput or function::AtOutput, and says what `values` are.
template <int Count, typename Function, typename At>
void through(const Byte* parameters, const Byte* values, Byte* gradient) noexcept {
  detail::multiply_by_slopes<Function, At>(values, gradient, Count,
                                           detail::load<function::Parameters>(parameters));
}

/// A layer's fused activation. `bounds` are two floats.
template <int Count>
struct Bounded {
  static void forward(const Byte* bounds, Byte* y) noexcept {
    detail::apply_bounds<float>(y, 1, Count, {0, Count},
                                {detail::load<float>(bounds, 0), detail::load<float>(bounds, 1)});
  }

  static void backward(const Byte* bounds, const Byte* y, Byte* gradient) noexcept {
    const auto low = detail::load<detail::Word>(bounds, 0);
    const auto high = detail::load<detail::Word>(bounds, 1);
    detail::from_bits(high) < Bounds<float>{}.high
        ? detail::stop_at_bounds<true>(y, gradient, Count, low, high)
        : detail::stop_at_bounds<false>(y, gradient, Count, low, high);
  }
};

/// dx = y (dy - sum(y dy))
template <int Rows, int Classes>
KILONET_DETAIL_KERNEL void through_softmax(const Byte* y, Byte* gradient) noexcept {
  using detail::load;
  for (int first = 0; first < Rows * Classes; first += Classes) {
    float sum = 0;
    for (int i = first; i < first + Classes; ++i)
      sum += load<float>(y, i) * load<float>(gradient, i);
    for (int i = first; i < first + Classes; ++i)
      detail::store(gradient, i, load<float>(y, i) * (load<float>(gradient, i) - sum));
  }
}

/// With c = x - mean(x) and v = mean(c^2) + epsilon: dx = (dy - mean(dy) - c mean(c dy) / v) /
/// sqrt(v)
template <int Rows, int Count>
KILONET_DETAIL_KERNEL void through_normalise(const Byte* epsilon, const Byte* x,
                                             Byte* gradient) noexcept {
  using detail::load;
  const auto mean_of = [](auto term) {
    float sum = 0;
    for (int i = 0; i < Count; ++i) sum += term(i);
    return sum / Count;
  };
  for (int row = 0; row < Rows; ++row, x += 4 * Count, gradient += 4 * Count) {
    const float middle = mean_of([=](int i) { return load<float>(x, i); });
    const auto c = [=](int i) { return load<float>(x, i) - middle; };
    const auto dy = [=](int i) { return load<float>(gradient, i); };
    const float v = mean_of([=](int i) { return c(i) * c(i); }) + load<float>(epsilon);
    const float shift = mean_of(dy);
    const float tilt = mean_of([=](int i) { return c(i) * dy(i); }) / v;
    const float gain = 1 / __builtin_sqrtf(v);
    for (int i = 0; i < Count; ++i)
      detail::store(gradient, i, (dy(i) - shift - c(i) * tilt) * gain);
  }
}

}  // namespace train
}  // namespace kilonet

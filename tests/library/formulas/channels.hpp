// What one output channel of a weighted layer holds and computes, in each family of formats.
#pragma once

#include <cstdint>

#include "formulas/values.hpp"
#include "kilonet/tensor/channel.hpp"

namespace kilonet::test {

template <typename Source>
struct LayoutLimits {
  bool (*holds)(const Source&, int depth);
  bool rectified;  ///< Only results from the zero point up are exact.
};

template <typename Sum, typename In, typename Weight>
Sum dot(const In* patch, const Weight* weights, int depth) {
  Sum sum = 0;
  for (int i = 0; i < depth; ++i) sum += static_cast<Sum>(patch[i]) * static_cast<Sum>(weights[i]);
  return sum;
}

/// The channels of one layer. A specialisation offers:
///   draw(patch, weights)     fills `weights` and returns a channel that is hard on this patch
///   output(channel, patch)   the channel's result, before the activation
///   bounds()                 the layer's activation
template <typename In, typename Weight, typename Out>
class Channels;

template <>
class Channels<Int8, Int8, Int8> {
 public:
  using Source = layout::Int8Channel;

  Channels(Random& random, LayoutLimits<Source> limits, int depth);

  Source draw(const std::int8_t* patch, std::int8_t* weights);
  std::int8_t output(const Source& channel, const std::int8_t* patch) const;
  Bounds<std::int8_t> bounds() const { return bounds_; }

 private:
  bool holds(const Source& channel) const { return limits_.holds(channel, depth_); }
  void draw_weights(const std::int8_t* patch, std::int8_t* weights);
  void shrink_until_held(const Source& channel, std::int8_t* weights) const;
  void push_bias_to_limit(Source& channel, bool upward) const;
  void draw_stage(Source& channel, std::int64_t typical_sum);
  void move_to_tie(Source& channel, std::int64_t sum);

  Random& random_;
  LayoutLimits<Source> limits_;
  int depth_;
  std::int32_t zero_point_;
  Bounds<std::int8_t> bounds_;
};

template <>
class Channels<Float32, Float32, Float32> {
 public:
  using Source = layout::Channel<Float32, Float32, Float32>;

  Channels(Random& random, LayoutLimits<Source> /*limits*/, int depth)
      : random_(random), depth_(depth), bounds_(draw_bounds<float>(random)) {}

  Source draw(const float* /*patch*/, float* weights) {
    for (int i = 0; i < depth_; ++i) weights[i] = draw_value<float>(random_);
    return {weights, draw_value<float>(random_), {}};
  }

  float output(const Source& channel, const float* patch) const {
    return static_cast<float>(static_cast<double>(channel.bias) +
                              dot<double>(patch, channel.weights, depth_));
  }

  Bounds<float> bounds() const { return bounds_; }

 private:
  Random& random_;
  int depth_;
  Bounds<float> bounds_;
};

template <typename In, int InBits, typename Weight, int WeightBits, typename Out, int OutBits>
class Channels<Q<In, InBits>, Q<Weight, WeightBits>, Q<Out, OutBits>> {
 public:
  using Source = layout::Channel<Q<In, InBits>, Q<Weight, WeightBits>, Q<Out, OutBits>>;

  Channels(Random& random, LayoutLimits<Source> /*limits*/, int depth)
      : random_(random), depth_(depth), bounds_(draw_bounds<Out>(random)) {}

  /// The bias brings this patch's sum to a tie, or next to one, within the output's range.
  Source draw(const In* patch, Weight* weights) {
    const auto texture = static_cast<Texture>(random_.between(0, kTextures - 1));
    for (int i = 0; i < depth_; ++i) weights[i] = draw_value<Weight>(random_, texture);
    const std::int64_t tie = draw_value<Out>(random_) * two_to(kShift) + two_to(kShift) / 2;
    const std::int64_t sum = tie + random_.between(-1, 0);
    const std::int64_t bias = sum - dot<std::int64_t>(patch, weights, depth_);
    return {weights, static_cast<decltype(Source::bias)>(bias), {}};
  }

  Out output(const Source& channel, const In* patch) const {
    const std::int64_t sum = channel.bias + dot<std::int64_t>(patch, channel.weights, depth_);
    return saturated<Out>(round_up(sum, kShift));
  }

  Bounds<Out> bounds() const { return bounds_; }

 private:
  static constexpr int kShift = InBits + WeightBits - OutBits;

  Random& random_;
  int depth_;
  Bounds<Out> bounds_;
};

}  // namespace kilonet::test

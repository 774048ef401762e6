#include "quantise/filters.hpp"

#include <algorithm>
#include <numeric>

#include "quantise/rescaling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// The real value of one step of a channel's sum.
double sum_scale(const Operands& operands, std::size_t channel) {
  const float input = operands.input().scale();
  const std::vector<float>& scales = operands.input(1).scaling.scales;
  if (scales.size() > 1) return double(input) * double(scales[channel]);
  // TFLite Micro multiplies in float for a Dense with one scale, and only there.
  const bool dense = std::holds_alternative<op::Dense>(operands.node.operation);
  return dense ? double(input * scales[0]) : double(input) * double(scales[0]);
}

}  // namespace

Filters::Filters(const Operands& operands, Activation activation)
    : bounds_(bounds_of(activation, operands.output())),
      rectified_(bounds_.low >= operands.output().zero_point()) {
  const Tensor& source = operands.input(1);
  const bool channels_last = std::holds_alternative<op::Depthwise>(operands.node.operation);
  shape_.channels = channels_last ? source.shape.back() : source.shape.front();
  shape_.depth = source.size() / shape_.channels;
  const auto count = static_cast<std::size_t>(shape_.channels);
  const auto depth = static_cast<std::size_t>(shape_.depth);
  const std::size_t scales = source.scaling.scales.size();
  if (scales != 1 && scales != count) {
    refuse("its {} channels have {} scales; quantise the model again", count, scales);
  }

  const std::string& bytes = source.data.value();
  const std::vector<std::int64_t> biases =
      operands.has_input(2) ? operands.input(2).integers() : std::vector<std::int64_t>(count);
  weights_.resize(count * depth);
  for (std::size_t out = 0; out < count; ++out) {
    std::int8_t* const row = &weights_[out * depth];
    for (std::size_t in = 0; in < depth; ++in) {
      row[in] =
          static_cast<std::int8_t>(bytes[channels_last ? in * count + out : out * depth + in]);
    }
    const std::int64_t total = std::accumulate(row, row + depth, std::int64_t{0});
    const double factor = sum_scale(operands, out) / double(operands.output().scale());
    add_channel(row, biases[out] - total * operands.input().zero_point(),
                {to_multiplier(factor), operands.output().zero_point()});
  }
}

void Filters::add_channel(std::int8_t* weights, std::int64_t bias, Rescale rescale) {
  const detail::SumRange range = detail::sum_range(weights, shape_.depth, bias);
  if (!range.fits_bits(32)) {
    refuse(
        "the sum of channel {} spans {} to {}, and can overflow 32 bits; quantise the model again",
        channels_.size(), range.low, range.high);
  }
  const auto result = [&](std::int64_t sum) {
    return detail::clamp(rescale(static_cast<std::int32_t>(sum)), bounds_);
  };
  // The result never falls as the sum grows, so equal ends mean one value throughout.
  if (result(range.low) == result(range.high)) {
    constexpr Multiplier kQuarter = {1 << 30, -1};
    std::fill_n(weights, shape_.depth, 0);
    bias = 4 * (result(range.low) - rescale.zero_point);
    rescale.multiplier = kQuarter;
  } else if (result(range.low) + 1 == result(range.high) && rescale.multiplier.exponent < -16 &&
             range.high - range.low < (1 << 29)) {
    // The first sum of the upper value moves to a power of two, and a factor steps just there.
    std::int64_t first = range.high;
    for (std::int64_t stride = 1 << 28; stride > 0; stride /= 2) {
      if (first - stride > range.low && result(first - stride) == result(first)) first -= stride;
    }
    int bits = 2;
    while ((1 << bits) < std::max(first - range.low, (range.high - first) / 2 + 1)) ++bits;
    bias += (1 << bits) - first;
    rescale = {{1 << (30 - bits), -1}, result(range.low)};
  }
  channels_.push_back({weights, static_cast<std::int32_t>(bias), rescale});
}

}  // namespace kilonet::compiler

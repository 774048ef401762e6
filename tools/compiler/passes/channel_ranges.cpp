// Each integer stage is monotonic, so the ends of a sum's range give the ends of the result's.
#include "passes/channel_ranges.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "integers/filters.hpp"
#include "integers/rescaling.hpp"
#include "integers/tables.hpp"

namespace kilonet::compiler {
namespace {

using RawIntervals = std::vector<RawInterval>;

RawInterval all_of(const Tensor& tensor) {
  if (tensor.is_float()) return {};
  return {double(limits_of(tensor.type).low), double(limits_of(tensor.type).high)};
}

RawInterval hull(RawInterval a, double value) {
  return {std::min(a.low, value), std::max(a.high, value)};
}

RawInterval clamped(RawInterval values, Activation activation, const Tensor& output) {
  if (output.is_float()) {
    const auto within = [&](double value) {
      return std::clamp(value, double(activation.low), double(activation.high));
    };
    return within(values.low) == 0 && within(values.high) == 0 ? RawInterval{0, 0} : RawInterval{};
  }
  const Bounds<std::int32_t> bounds = bounds_of(activation, output);
  const RawInterval limits = {double(bounds.low), double(bounds.high)};
  return {detail::clamp(values.low, limits), detail::clamp(values.high, limits)};
}

/// The range of each channel's sum of products. Doubles hold such integers exactly.
template <typename Weights>
RawIntervals products_of(const Operands& operands, const ChannelRanges& ranges,
                         const Weights& weights) {
  const WeightMatrix matrix = matrices_of(operands).front();
  const int channels = operands.input().shape.back();
  RawIntervals inputs;
  const bool is_padded = reads_padding(operands);
  for (int channel = 0; channel < channels; ++channel) {
    const RawInterval input = interval_of(ranges, operands.graph, matrix.values, channel);
    inputs.push_back(is_padded ? hull(input, operands.input().zero_point()) : input);
  }
  RawIntervals sums(matrix.channels, RawInterval{0, 0});
  for (int i = 0; i < matrix.channels * matrix.depth; ++i) {
    const int out = i / matrix.depth;
    const RawInterval input =
        inputs[matrix.transposed ? out / (matrix.channels / channels) : i % channels];
    const auto weight = double(weights[i]);
    if (weight == 0) continue;
    sums[out].low += weight * (weight < 0 ? input.high : input.low);
    sums[out].high += weight * (weight < 0 ? input.low : input.high);
  }
  return sums;
}

/// Before the activation.
RawIntervals weighted_ranges(const Operands& operands, const ChannelRanges& ranges) {
  const WeightMatrix matrix = matrices_of(operands).front();
  const auto results = [&](const auto& weights,
                           const std::function<double(std::size_t, double)>& stage) {
    RawIntervals sums = products_of(operands, ranges, weights);
    for (std::size_t out = 0; out < sums.size(); ++out)
      sums[out] = {stage(out, sums[out].low), stage(out, sums[out].high)};
    return sums;
  };
  if (operands.input().is_float()) {
    const Floats bias = real_bias(operands, matrix);
    return results(real_weights(operands, matrix),
                   [&](std::size_t out, double sum) { return sum + double(bias[out]); });
  }
  if (operands.input().type == ElementType::kInt16) {
    const WideFilters filters(operands, matrix, operands.output());
    return results(filters.weights, [&](std::size_t out, double sum) {
      return filters.channels[out].stage(filters.channels[out].bias + std::llround(sum));
    });
  }
  const Filters filters(operands, *activation_of(operands.node.operation));
  return results(filters.channels().front().weights, [&](std::size_t out, double sum) {
    const layout::Int8Channel& channel = filters.channels()[out];
    return channel.stage(static_cast<std::int32_t>(channel.bias + std::llround(sum)));
  });
}

/// For a layer that keeps channels apart. Empty if nothing is known.
std::function<RawInterval(RawInterval)> mapping_of(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  const Tensor& input = operands.input();
  if (is_one_of<op::Reshape, op::Pool>(operation)) return [](RawInterval values) { return values; };
  if (const auto* pad = std::get_if<op::Pad>(&operation);
      pad != nullptr && input.shape.back() == operands.output().shape.back())
    return [value = double(pad->value)](RawInterval values) { return hull(values, value); };
  if (const auto* reduce = std::get_if<op::Reduce>(&operation);
      reduce != nullptr && input.shape.back() == operands.output().shape.back()) {
    if (input.is_float() || reduce->kind == op::Reduce::Kind::kMax)
      return [](RawInterval values) { return values; };
    return [stage = mean_stage(*reduce, operands),
            count = input.size() / operands.output().size()](RawInterval values) {
      const auto mean = [&](double value) {
        return double(
            stage.rescale.to<std::int32_t>(static_cast<std::int32_t>(value) * count + stage.bias));
      };
      return RawInterval{mean(values.low), mean(values.high)};
    };
  }
  const auto* unary = std::get_if<op::Unary>(&operation);
  if (unary == nullptr || bytes_of(input.type) != 1 || bytes_of(operands.output().type) != 1)
    return {};
  return [table = lookup_table(*unary, operands)](RawInterval values) {
    RawInterval results = {HUGE_VAL, -HUGE_VAL};
    for (auto value = static_cast<int>(values.low); value <= values.high; ++value)
      results = hull(results, table[value & 0xFF]);
    return results;
  };
}

RawIntervals ranges_of(const Operands& operands, const ChannelRanges& ranges) {
  RawIntervals results;
  if (is_weighted(operands.node.operation)) {
    results = weighted_ranges(operands, ranges);
  } else if (const auto known = ranges.find(operands.node.inputs[0]); known != ranges.end()) {
    if (const auto mapping = mapping_of(operands))
      std::transform(known->second.begin(), known->second.end(), std::back_inserter(results),
                     mapping);
  }
  const Activation* const activation = activation_of(operands.node.operation);
  for (RawInterval& result : results)
    result = clamped(result, activation == nullptr ? Activation{} : *activation, operands.output());
  // After a Reshape, the last axis need not hold whole sets of channels.
  if (!results.empty() && operands.output().shape.back() % static_cast<int>(results.size()) != 0)
    results.clear();
  return results;
}

}  // namespace

ChannelRanges channel_ranges(const Graph& graph) {
  ChannelRanges ranges;
  const std::vector<int> readers = graph.count_readers();
  for (const Node& node : graph.nodes) {
    if (graph.tensors[node.output()].rank() == 0 || shares_weights(node, readers)) continue;
    RawIntervals results = ranges_of({graph, node}, ranges);
    if (!results.empty()) ranges[node.output()] = std::move(results);
  }
  return ranges;
}

RawInterval interval_of(const ChannelRanges& ranges, const Graph& graph, TensorId id, int index) {
  const auto known = ranges.find(id);
  return known == ranges.end() ? all_of(graph.tensors[id])
                               : known->second[index % known->second.size()];
}

bool shares_weights(const Node& node, const std::vector<int>& readers) {
  return is_weighted(node.operation) && readers[node.inputs[1]] > 1;
}

bool reads_padding(const Operands& operands) {
  const SlidingWindow* const window = window_of(operands.node.operation);
  return window != nullptr && reads_padding(*window, PictureShape::of(operands.input().shape),
                                            PictureShape::of(operands.output().shape));
}

}  // namespace kilonet::compiler

#include "builder/asymmetric_weights.hpp"

#include <algorithm>

#include "graph/inference.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

constexpr int kLargest = 127;
/// The kernels are fastest with a multiple of so many channels.
constexpr int kGranule = 4;

/// Weights less their zero point, as sums of parts.
class Parts {
 public:
  explicit Parts(Value weights)
      : weights_(weights), steps_(weights->integers()), counts_(weights.dim(-1), 1) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const auto size = static_cast<int>(std::abs(steps_[i] -= weights->zero_point()));
      int& count = counts_[i % counts_.size()];
      count = std::max(count, detail::divide_up(size, kLargest));
    }
  }

  /// For each index of the last axis, how many parts its weights need.
  const std::vector<int>& counts() const { return counts_; }
  int most() const { return *std::max_element(counts_.begin(), counts_.end()); }

  /// Those beyond the last are all 0.
  Value part(int index) const {
    const int length = weights_.dim(-1);
    return joined(axes_between(index * length, (index + 1) * length));
  }

  /// These indices of the last axis, as if the parts lay one after another along it.
  Value joined(const std::vector<int>& columns) const {
    const int length = weights_.dim(-1);
    Integers values;
    for (auto row = steps_.begin(); row != steps_.end(); row += length) {
      for (const int column : columns) {
        const std::int64_t step = row[column % length];
        const auto size =
            detail::clamp<int>(std::abs(step) - column / length * kLargest, {0, kLargest});
        values.push_back(step < 0 ? -size : size);
      }
    }
    Tensor part = {weights_->name, weights_->type, weights_->shape, {}, {}};
    part.shape.back() = static_cast<int>(columns.size());
    part.set_integers(values);
    return weights_.builder().declare(part);
  }

  /// Gives a join of parts the weights' scales. They are those of `channels`, if any are listed.
  Value scaled(Value joined, const std::vector<int>& channels = {}) const {
    Scaling scaling = weights_->scaling;
    scaling.zero_point = 0;
    if (scaling.scales.size() > 1 && !channels.empty())
      scaling.scales = permuted(scaling.scales, channels);
    return joined.builder().reinterpret(joined, scaling);
  }

 private:
  Value weights_;
  Integers steps_;
  std::vector<int> counts_;
};

/// For a layer that sums over channels. Those with further parts come again, after the rest.
Value with_repeated_channels(const Operation& operation, Value x, const Parts& parts,
                             std::optional<Value> bias) {
  const int channels = x.dim(-1);
  std::vector<int> columns;
  for (int column = 0; column < parts.most() * channels; ++column) {
    if (column / channels < parts.counts()[column % channels]) columns.push_back(column);
  }
  while (parts.most() > 1 && channels > kGranule && columns.size() % kGranule != 0)
    columns.push_back(parts.most() * channels);
  const Value weights = parts.scaled(parts.joined(columns));
  for (int& column : columns) column %= channels;
  return apply_weighted(operation, gather(x, -1, columns), {weights, bias});
}

/// A depthwise layer for `channels` alone. Each row of its input repeats once for each part.
Value with_repeated_rows(op::Depthwise layer, Value x, const Parts& parts,
                         std::optional<Value> bias, const std::vector<int>& channels) {
  const int times = parts.most();
  WindowAxis& rows = layer.window.rows;
  const auto [size, stride, dilation, padding] = rows.slide;
  Values all;
  for (int index = 0; index <= times; ++index)
    all.push_back(gather(parts.part(index), 3, channels));
  // A row of the last part, which is 0, fills the gaps of a dilation.
  std::vector<int> taps(size_of({rows.slide.span(), times}), times * size);
  for (int tap = 0; tap < size * times; ++tap)
    taps[tap / times * dilation * times + tap % times] = tap % times * size + tap / times;
  rows = {{static_cast<int>(taps.size()), size_of({stride, times}), 1, size_of({padding, times})},
          size_of({rows.padding_after, times})};

  std::vector<int> sources = channels;
  for (int& source : sources) source /= static_cast<int>(parts.counts().size()) / x.dim(-1);
  const std::vector<int> repeated = Walk{{x.dim(1), times}, {1, 0}}.offsets();
  if (bias) bias = gather(reshape(*bias, {kOpen}), 0, channels);
  return apply_weighted(layer, gather(gather(x, -1, sources), 1, repeated),
                        {parts.scaled(gather(concat(all, 1), 1, taps), channels), bias});
}

/// The channels that need more than one part are computed again, and written over their results.
Value with_second_pass(const op::Depthwise& layer, Value x, const Parts& parts,
                       std::optional<Value> bias) {
  std::vector<int> channels;
  for (int channel = 0; channel < static_cast<int>(parts.counts().size()); ++channel) {
    if (parts.counts()[channel] > 1) channels.push_back(channel);
  }
  const auto first_pass = [&] {
    return apply_weighted(layer, x, {parts.scaled(parts.part(0)), bias});
  };
  if (channels.empty()) return first_pass();
  const Value again = with_repeated_rows(layer, x, parts, bias, channels);
  if (channels.size() == parts.counts().size()) return again;
  const Value places = x.builder().integers({again.dim(-1)}, {channels.begin(), channels.end()});
  return x.builder().apply(op::Put{x->rank() - 1}, {first_pass(), places, again});
}

}  // namespace

Value apply_asymmetric(const Operation& operation, Value x, const Weights& weights) {
  if (weights.values->type != ElementType::kInt8 || x->type != ElementType::kInt8) {
    refuse("its weights have the zero point {}; quantise them symmetrically",
           weights.values->zero_point());
  }
  Node whole = {{}, {}, operation, {x.id(), weights.values.id()}, {}};
  if (weights.bias) whole.inputs.push_back(weights.bias->id());
  infer_shape({x.builder().graph(), whole});

  const Parts parts(weights.values);
  const auto* const depthwise = std::get_if<op::Depthwise>(&operation);
  return depthwise != nullptr ? with_second_pass(*depthwise, x, parts, weights.bias)
                              : with_repeated_channels(operation, x, parts, weights.bias);
}

}  // namespace kilonet::compiler

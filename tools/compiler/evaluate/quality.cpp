#include "evaluate/quality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "evaluate/meanings.hpp"

namespace kilonet::compiler {
namespace {

/// Under this share of its power, what a value varies by is the rounding of floats.
constexpr double kLeastVariation = 1e-12;
/// A channel that is 0 in all but this share of its values shows too little of itself.
constexpr double kRarelyActive = 0.05;

/// Whether `a` tells some values of an output apart that are one channel to `b`.
bool divides_further(const Meanings& a, const Meanings& b, std::size_t output) {
  std::map<int, int> in_a;
  auto other = b.labels[output].begin();
  for (const int label : a.labels[output]) {
    if (in_a.try_emplace(*other++, label).first->second != label && !a.all[label].is_probability)
      return true;
  }
  return false;
}

bool is_quieter(const OutputPart& a, const OutputPart& b) {
  return a.noise.share() < b.noise.share();
}

}  // namespace

struct Quality::Layout {
  struct Members {
    std::size_t output;
    std::size_t layer;
    bool is_probability;
    std::vector<int> channels;
    std::string name;
    int size = 0;
  };
  /// The channel of each element of an output.
  struct Reading {
    std::size_t output;
    Labels channels;
  };

  void add(std::size_t output, const Meanings& meanings, Values values) {
    const std::size_t first_part = parts.size();
    Labels channels;
    std::map<int, int> channel_of;
    std::map<TensorId, std::size_t> layer_of;
    std::map<std::pair<TensorId, int>, std::size_t> part_of;
    for (const int label : meanings.labels[output]) {
      const auto [tensor, is_probability] = meanings.all[label];
      const bool is_pooled = is_probability || values == Values::kFeatures;
      const auto [layer, new_layer] = layer_of.try_emplace(tensor, layers.size());
      if (new_layer) layers.emplace_back();
      const auto [index, new_part] =
          part_of.try_emplace({tensor, is_pooled ? -1 : label}, parts.size());
      if (new_part) {
        parts.push_back(
            {output, layer->second, is_probability, {}, fmt::format("value {}", channels.size())});
      }
      Members& part = parts[index->second];
      const auto [channel, new_channel] = channel_of.try_emplace(label, channel_count);
      if (new_channel) {
        part.channels.push_back(channel_count);
        layers[part.layer].push_back(channel_count++);
      }
      if (++part.size == 2) part.name += " and those like it";
      channels.push_back(channel->second);
    }
    if (parts.size() == first_part + 1) parts.back().name.clear();
    readings.push_back({output, std::move(channels)});
  }

  std::vector<Reading> readings;
  std::vector<Members> parts;
  /// The channels that one layer gives to one reading.
  std::vector<std::vector<int>> layers;
  int channel_count = 0;
};

/// An output whose channels could lie on another axis is read both ways.
Quality::Quality(const Graph& graph, const std::vector<TensorId>& outputs, Values values) {
  const Meanings last = meanings_of(graph, outputs, ChannelAxis::kLast);
  const Meanings first = meanings_of(graph, outputs, ChannelAxis::kFirst);
  Layout layout;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    layout.add(output, last, values);
    if (divides_further(first, last, output) && values == Values::kOutputs)
      layout.add(output, first, values);
  }
  channels_.resize(layout.channel_count);
  layout_ = std::make_shared<Layout>(std::move(layout));
}

/// By Welford's method.
void Quality::Channel::add(double exact, double given) {
  if (exact != given) error += (given - exact) * (given - exact);
  if (!std::isfinite(exact)) return;
  const double deviation = exact - mean;
  mean += deviation / ++count;
  variation += deviation * (exact - mean);
  if (exact != 0) ++nonzero;
}

void Quality::add(const std::vector<Floats>& exact, const std::vector<Floats>& given) {
  for (const auto& [output, channels] : layout_->readings) {
    for (std::size_t i = 0; i < channels.size(); ++i)
      channels_[channels[i]].add(double(exact[output][i]), double(given[output][i]));
  }
}

/// What never varies is held to its size.
Noise Quality::noise_of(const std::vector<int>& channels) const {
  Noise noise;
  double size = 0;
  for (const int index : channels) {
    const Channel& channel = channels_[index];
    noise.signal += channel.variation;
    noise.error += channel.error;
    size += channel.count * channel.mean * channel.mean;
  }
  if (noise.signal <= kLeastVariation * size) noise.signal = size;
  return noise;
}

std::vector<OutputPart> Quality::parts() const {
  std::vector<double> mean_signals;
  mean_signals.reserve(layout_->layers.size());
  for (const std::vector<int>& layer : layout_->layers)
    mean_signals.push_back(noise_of(layer).signal / static_cast<double>(layer.size()));
  std::vector<OutputPart> parts;
  for (const auto& [output, layer, is_probability, channels, name, size] : layout_->parts) {
    Noise noise = noise_of(channels);
    const Channel& first = channels_[channels[0]];
    if (channels.size() == 1 && first.nonzero < kRarelyActive * first.count)
      noise.signal = std::max(noise.signal, mean_signals[layer]);
    parts.push_back({output, name, noise, is_probability, first.count});
  }
  return parts;
}

std::size_t Quality::worst_index() const {
  const std::vector<OutputPart> all = parts();
  return std::max_element(all.begin(), all.end(), is_quieter) - all.begin();
}

OutputPart Quality::worst_of(std::size_t output) const {
  std::optional<OutputPart> worst;
  for (const OutputPart& part : parts()) {
    if (part.output == output && (!worst || is_quieter(*worst, part))) worst = part;
  }
  return worst.value();
}

}  // namespace kilonet::compiler

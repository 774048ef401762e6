#include "quantise/input_scales.hpp"

#include <cmath>
#include <map>

namespace kilonet::compiler {
namespace {

/// Where the elements of the inputs go by moves alone, and who computes with them.
struct Readings {
  std::map<TensorId, Labels> labels;
  /// The nodes other than moves that read such a tensor.
  std::vector<Node*> readers;
  /// For each element, how often a reader, an output or a state takes it.
  std::vector<int> counts;

  Readings(Graph& graph, const std::set<std::size_t>& ports, const PortValues& values)
      : counts(values.size()) {
    for (const std::size_t port : ports) labels[graph.inputs[port]] = values.labels_of(port);
    const auto is_followed = [&](TensorId id) { return labels.count(id) != 0; };
    for (Node& node : graph.nodes) {
      if (std::none_of(node.inputs.begin(), node.inputs.end(), is_followed)) continue;
      if (!moves_values(node.operation)) {
        readers.push_back(&node);
        for (const TensorId id : node.inputs) count(id);
        continue;
      }
      std::vector<Labels> inputs;
      inputs.reserve(node.inputs.size());
      for (const TensorId id : node.inputs)
        inputs.push_back(is_followed(id) ? labels[id]
                                         : Labels(graph.tensors[id].size(), kNoElement));
      labels[node.output()] = moved_labels({graph, node}, inputs);
    }
    for (const TensorId id : graph.outputs) count(id);
    for (const State& state : graph.states) count(state.after);
  }

 private:
  void count(TensorId id) {
    if (labels.count(id) == 0) return;
    for (const int label : labels[id]) {
      if (label != kNoElement) ++counts[label];
    }
  }
};

/// Returns whether there was any arithmetic with constants that has its elements to itself.
bool absorb_arithmetic(const Graph& graph, const Readings& readings, PortValues& values) {
  const auto is_read_once = [&](int label) {
    return label != kNoElement && readings.counts[label] == 1;
  };
  bool absorbed = false;
  for (Node* const node : readings.readers) {
    const std::optional<ElementGains> arithmetic = element_gains_of({graph, *node});
    if (!arithmetic) continue;
    const Labels& labels = readings.labels.at(arithmetic->x);
    if (!std::all_of(labels.begin(), labels.end(), is_read_once)) continue;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const auto gain = double(arithmetic->gains[i]);
      values[labels[i]].substitute(1 / gain, -double(arithmetic->offsets[i]) / gain);
    }
    bypass(*node, graph, arithmetic->x);
    absorbed = true;
  }
  return absorbed;
}

/// The elements that meet the same weights, and so share a scale.
struct InputChannel {
  Interval values;
  /// The sum of the squares of those weights.
  double power = 0;
  bool is_padded = false;
  double gain = 1;
  double offset = 0;
};

class InputEqualiser {
 public:
  InputEqualiser(Graph& graph, const Readings& readings, PortValues& values)
      : graph_(graph), readings_(readings), values_(values), groups_(values.size() + 1) {
    std::vector<int> other_readings = readings.counts;
    for (Node* const node : readings.readers) {
      if (!has_weights(node->operation) || readings.labels.count(node->inputs[0]) == 0) continue;
      layers_.push_back(node);
      const Labels& labels = readings.labels.at(node->inputs[0]);
      for (std::size_t i = 0; i < labels.size(); ++i) {
        groups_.join(member(labels[i]), member(labels[i % channels_of(*node)]));
        if (labels[i] != kNoElement) --other_readings[labels[i]];
      }
    }
    for (int label = 0; label < values.size(); ++label) {
      if (other_readings[label] > 0) groups_.join(member(label), kFixed);
    }
  }

  void even_out() {
    for (int label = 0; label < values_.size(); ++label) {
      if (readings_.counts[label] > 0) channel_of(label).values.join(values_[label].values());
    }
    for (const Node* const node : layers_) weigh(*node);
    choose_gains();
    for (int label = 0; label < values_.size(); ++label) {
      if (readings_.counts[label] > 0)
        values_[label].substitute(channel_of(label).gain, channel_of(label).offset);
    }
    for (Node* const node : layers_) {
      Gains by;
      for (int i = 0; i < channels_of(*node); ++i) {
        const InputChannel& channel = channel_of(readings_.labels.at(node->inputs[0])[i]);
        by.gains.push_back(static_cast<float>(channel.gain));
        by.offsets.push_back(static_cast<float>(channel.offset));
      }
      set_weights(graph_, *node, with_scaled_inputs<double>({graph_, *node}, by));
    }
  }

 private:
  /// The group of all that must keep its values. Being the least index, it stands for that group.
  static constexpr std::size_t kFixed = 0;
  static std::size_t member(int label) { return label - kNoElement; }

  int channels_of(const Node& node) const { return graph_.tensors[node.inputs[0]].shape.back(); }
  InputChannel& channel_of(int label) { return channels_[groups_.group_of(member(label))]; }

  void weigh(const Node& node) {
    const Operands operands = {graph_, node};
    const WeightMatrix matrix = matrices_of(operands).front();
    const SlidingWindow* const window = window_of(node.operation);
    const bool pads = window != nullptr && window->is_padded();
    const Labels& labels = readings_.labels.at(node.inputs[0]);
    int element = 0;
    for (const float weight : real_weights(operands, matrix)) {
      InputChannel& channel = channel_of(labels[input_channel_of(operands, matrix, element++)]);
      channel.power += std::pow(double(weight), 2);
      channel.is_padded = channel.is_padded || pads;
    }
  }

  /// The others come to the level of the fixed elements. Padding stands for 0, so 0 must stay.
  void choose_gains() {
    const double level = channels_[kFixed].values.peak();
    std::vector<InputChannel*> open;
    std::vector<double> spreads;
    std::vector<double> weights;
    for (auto& [group, channel] : channels_) {
      if (group == kFixed) continue;
      const auto [low, high] = channel.values;
      channel.offset = channel.is_padded ? 0 : double(static_cast<float>((low + high) / 2));
      open.push_back(&channel);
      spreads.push_back(Interval{low - channel.offset, high - channel.offset}.peak());
      weights.push_back(std::sqrt(channel.power));
    }
    auto channel = open.begin();
    for (const double spread : spreads_with_room(spreads, weights))
      (*channel++)->gain = spread / (level == 0 ? kOwnLevel : level);
  }

  Graph& graph_;
  const Readings& readings_;
  PortValues& values_;
  DisjointSets groups_;
  std::vector<Node*> layers_;
  std::map<std::size_t, InputChannel> channels_;
};

}  // namespace

DisjointSets give_inputs_own_scales(Graph& graph, const std::set<std::size_t>& ports,
                                    PortValues& values) {
  Readings readings(graph, ports, values);
  while (absorb_arithmetic(graph, readings, values)) readings = Readings(graph, ports, values);
  InputEqualiser(graph, readings, values).even_out();
  for (const std::size_t port : ports) {
    for (const int label : values.labels_of(port))
      values[label].is_idle = readings.counts[label] == 0;
  }
  DisjointSets sharers(graph.inputs.size());
  for (const auto& [id, labels] : readings.labels) {
    graph.tensors[id].view.reset();  // Its values are no longer the source's.
    const int last = *std::max_element(labels.begin(), labels.end());
    for (const int label : labels) {
      if (label != kNoElement) sharers.join(values.port_of(label), values.port_of(last));
    }
  }
  return sharers;
}

}  // namespace kilonet::compiler

#include "quantise/equalise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "graph/traits.hpp"
#include "passes/gains.hpp"
#include "quantise/ranges.hpp"
#include "support/disjoint_sets.hpp"

namespace kilonet::compiler {
namespace {

/// Tensors that share their gains. A value's channel is its flat index modulo `channels`.
struct EqualisationRegion {
  int channels = 0;
  std::vector<TensorId> tensors;
  std::vector<Node*> writers;
  std::vector<Node*> readers;
};

/// Whether a gain for each channel of all its inputs is the same gain on its output.
bool passes_gains(const Operands& operands) {
  using Kind = op::Binary::Kind;
  const Operation& operation = operands.node.operation;
  if (is_one_of<op::Reshape>(operation)) return true;
  for (std::size_t i = 0; operands.has_input(i); ++i) {
    const Tensor& input = operands.input(i);
    if (input.data || input.shape.empty() || input.shape.back() != operands.output().shape.back())
      return false;
  }
  if (const Activation* bounds = activation_of(operation);
      bounds != nullptr && !passes_a_gain(*bounds))
    return false;
  if (const auto* unary = std::get_if<op::Unary>(&operation)) {
    return unary->function == Function::kLeakyRelu ||
           (unary->function == Function::kClamp && passes_a_gain({unary->a, unary->b}));
  }
  if (const auto* binary = std::get_if<op::Binary>(&operation)) {
    return binary->kind == Kind::kAdd || binary->kind == Kind::kSub ||
           traits_of(operation).effect == Traits::kSelects;
  }
  if (const auto* pad = std::get_if<op::Pad>(&operation)) return pad->value == 0;
  if (const auto* slice = std::get_if<op::Slice>(&operation)) return slice->spans.back().step == 1;
  return is_one_of<op::Pool, op::Reduce, op::Concat>(operation);
}

std::vector<EqualisationRegion> regions_of(Graph& graph) {
  // One index more stands for the tensors that must keep their values.
  const std::size_t fixed = graph.tensors.size();
  DisjointSets sets(fixed + 1);
  // For each tensor, what the count of channels must divide.
  std::vector<int> runs(fixed);
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ports) sets.join(id, fixed);
  }
  for (const State& state : graph.states) {
    for (const TensorId id : {state.before, state.after}) sets.join(id, fixed);
  }
  for (const Node& node : graph.nodes) {
    const Operands operands = {graph, node};
    const bool weighs = !matrices_of(operands).empty();
    const bool passes = !weighs && passes_gains(operands);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const Tensor& input = operands.input(i);
      if (!weighs || i > 0 || input.data) sets.join(node.inputs[i], passes ? node.output() : fixed);
      if (!is_one_of<op::Reshape>(node.operation) && !input.shape.empty())
        runs[node.inputs[i]] = input.shape.back();
    }
    if (passes || (is_weighted(node.operation) && passes_a_gain(*activation_of(node.operation))))
      continue;
    for (const TensorId id : node.outputs) sets.join(id, fixed);
  }
  std::map<std::size_t, EqualisationRegion> regions;
  for (Node& node : graph.nodes) {
    EqualisationRegion& region = regions[sets.group_of(node.output())];
    region.tensors.push_back(node.output());
    region.channels = std::gcd(region.channels, runs[node.output()]);
    if (!matrices_of({graph, node}).empty())
      regions[sets.group_of(node.inputs[0])].readers.push_back(&node);
    if (!is_weighted(node.operation)) continue;
    region.writers.push_back(&node);
    region.channels = std::gcd(region.channels, graph.tensors[node.output()].shape.back());
  }
  regions.erase(sets.group_of(fixed));
  std::vector<EqualisationRegion> result;
  result.reserve(regions.size());
  for (const auto& entry : regions) result.push_back(entry.second);
  return result;
}

void apply(Graph& graph, const EqualisationRegion& region, const Floats& gains) {
  Floats inverses;
  for (const float gain : gains) inverses.push_back(1 / gain);
  for (Node* const node : region.writers)
    set_weights(graph, *node, with_scaled_outputs<double>({graph, *node}, {gains}));
  for (Node* const node : region.readers)
    set_weights(graph, *node, with_scaled_inputs<double>({graph, *node}, {inverses}));
}

/// As shares of the greatest, and at least `floor`.
Floats shares(Floats values, float floor) {
  const float most = *std::max_element(values.begin(), values.end());
  for (float& value : values) value = most == 0 ? 1 : std::max(value / most, floor);
  return values;
}

void raise_to(Floats& levels, const Floats& others) {
  for (std::size_t i = 0; i < others.size(); ++i)
    levels[i % levels.size()] = std::max(levels[i % levels.size()], others[i]);
}

/// A channel that was seldom seen may be far louder on other samples.
Floats value_levels(const Graph& graph, const EqualisationRegion& region,
                    const Observations& seen) {
  Floats levels(region.channels);
  for (const TensorId id : region.tensors) {
    const Floats& peaks = seen.tensors.at(id).channel_peaks;
    const double sightings =
        static_cast<double>(seen.runs) * graph.tensors[id].size() / region.channels;
    if (peaks.size() % region.channels == 0)
      raise_to(
          levels,
          shares(peaks, static_cast<float>(std::clamp(2 / std::sqrt(sightings), 1.0 / 64, 1.0))));
  }
  return levels;
}

/// Each row has a scale of its own, so it counts by its shares.
Floats weight_levels(const Graph& graph, const EqualisationRegion& region) {
  Floats levels(region.channels);
  for (const Node* const node : region.readers) {
    const Operands operands = {graph, *node};
    const WeightMatrix matrix = matrices_of(operands).front();
    Floats weights = real_weights(operands, matrix);
    for (float& weight : weights) weight *= weight;
    Floats powers(region.channels);
    for (auto row = weights.begin(); row != weights.end(); row += matrix.depth) {
      const Floats row_shares = shares({row, row + matrix.depth}, 0);
      for (int i = 0; i < matrix.depth; ++i) powers[i % region.channels] += row_shares[i];
    }
    for (float& power : powers) power = matrix.transposed ? 1 : std::sqrt(power);
    raise_to(levels, shares(powers, 1.0F / 64));
  }
  return levels;
}

/// Powers of two that bring the channels of a node's input to one level, or none if that gains
/// under 18 dB. The noise of rounding a row is its greatest weight times the norm of the input.
Floats evening_gains(const Operands& operands, const Floats& peaks) {
  const WeightMatrix matrix = matrices_of(operands).front();
  if (matrix.transposed) return {};
  Floats gains;
  double before = 0;
  double after = 0;
  for (const float level : shares(peaks, 0x1p-12F)) {
    gains.push_back(std::ldexp(1.0F, -std::ilogb(level)));
    before += std::pow(level, 2);
    after += std::pow(level * gains.back(), 2);
  }
  const Floats weights = real_weights(operands, matrix);
  double steps_before = 0;
  double steps_after = 0;
  for (auto row = weights.begin(); row != weights.end(); row += matrix.depth) {
    float most_before = 0;
    float most_after = 0;
    for (int i = 0; i < matrix.depth; ++i) {
      most_before = std::max(most_before, std::abs(row[i]));
      most_after = std::max(most_after, std::abs(row[i]) / gains[i % gains.size()]);
    }
    steps_before += std::pow(most_before, 2);
    steps_after += std::pow(most_after, 2);
  }
  return steps_before * before > 64 * steps_after * after ? gains : Floats();
}

}  // namespace

Graph with_even_inputs(Graph graph, const Observations& seen) {
  std::set<TensorId> equalisable;
  for (const EqualisationRegion& region : regions_of(graph))
    equalisable.insert(region.tensors.begin(), region.tensors.end());
  for (Node& node : std::exchange(graph.nodes, {})) {
    const TensorId id = node.inputs[0];
    const bool is_open = !matrices_of({graph, node}).empty() && equalisable.count(id) == 0 &&
                         seen.tensors.count(id) != 0;
    const Floats gains =
        is_open ? evening_gains({graph, node}, seen.tensors.at(id).channel_peaks) : Floats();
    if (!gains.empty()) {
      Tensor factors = graph.tensors[id];
      factors.shape = with_rank({factors.shape.back()}, factors.rank());
      factors.set_floats(gains);
      Tensor even = graph.tensors[id];
      even.view = {};
      node.inputs[0] = graph.add(even);
      graph.nodes.push_back({node.source,
                             {},
                             op::Binary{op::Binary::Kind::kMul},
                             {id, graph.add(factors)},
                             {node.inputs[0]}});
      apply(graph, {0, {}, {}, {&node}}, gains);
    }
    graph.nodes.push_back(node);
  }
  return graph;
}

/// gain = weights^(1 - bias) / values^bias. A depthwise layer has a scale for each input channel,
/// so its weights lose nothing.
Graph equalised(Graph graph, const Observations& seen, Format format) {
  for (const EqualisationRegion& region : regions_of(graph)) {
    const auto is_depthwise = [](const Node* node) {
      return is_one_of<op::Depthwise>(node->operation);
    };
    const float bias = format == Format::kInt16x8 ? 0
                       : std::all_of(region.readers.begin(), region.readers.end(), is_depthwise)
                           ? 0.75F
                           : 0.5F;
    const Floats values = value_levels(graph, region, seen);
    Floats gains = weight_levels(graph, region);
    for (int i = 0; i < region.channels; ++i)
      gains[i] = std::pow(gains[i], 1 - bias) / std::pow(values[i], bias);
    apply(graph, region, gains);
  }
  return graph;
}

Graph aligned_to_powers_of_two(Graph graph, const Observations& seen) {
  constexpr int kTries = 8;
  const std::map<TensorId, Distribution> distributions = distributions_of(graph, seen);
  for (const EqualisationRegion& region : regions_of(graph)) {
    const auto gain_of = [](std::ptrdiff_t index) {
      return std::exp2(static_cast<double>(index) / kTries);
    };
    std::vector<double> errors(kTries);
    for (int i = 0; i < kTries; ++i) {
      for (const TensorId id : region.tensors) {
        Distribution distribution = distributions.at(id);
        distribution.reach *= gain_of(i);
        for (Mass& mass : distribution.masses) mass.value *= gain_of(i);
        errors[i] += relative_error(distribution, scaling_for(distribution, Numbers::kQ8));
      }
    }
    apply(graph, region,
          {static_cast<float>(
              gain_of(std::min_element(errors.begin(), errors.end()) - errors.begin()))});
  }
  return graph;
}

Graph shifted(Graph graph, const std::map<TensorId, int>& shifts) {
  for (const EqualisationRegion& region : regions_of(graph)) {
    std::set<int> asked;
    for (const TensorId id : region.tensors) {
      if (shifts.count(id) != 0) asked.insert(shifts.at(id));
    }
    if (!asked.empty()) apply(graph, region, {std::ldexp(1.0F, *asked.begin())});
  }
  return graph;
}

}  // namespace kilonet::compiler

// Each layer's noise is estimated in float, as if it alone were rounded, and noises are taken to
// add. That only orders the mixes to try: the verdict on each is the caller's.
#include "calibrate/search.hpp"

#include <algorithm>

#include "calibrate/assign.hpp"
#include "calibrate/probe.hpp"
#include "graph/matrix.hpp"
#include "support/progress.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

struct Option {
  Format format;
  double noise;
  double cost;
};

/// For each layer, its options from the present one up.
using Options = std::map<int, std::vector<Option>>;

/// In multiply-adds. An output costs about eight.
std::map<int, double> work_by_layer(const Graph& graph, const Mix& start) {
  std::map<int, double> work;
  for (const Node& node : graph.nodes) {
    const auto* const pool = std::get_if<op::Pool>(&node.operation);
    if (start.chosen_for(node) != nullptr ||
        (keeps_format(node.operation) && (pool == nullptr || !pool->average)))
      continue;
    const Operands operands = {graph, node};
    const bool recurrent = is_one_of<op::Recurrent>(node.operation);
    work[node.source.index] += 8.0 * operands.output().size();
    for (const WeightMatrix& matrix : matrices_of(operands)) {
      const int sums =
          recurrent ? operands.input().size() / operands.input().shape.back() * matrix.channels
                    : operands.output().size();
      work[node.source.index] += static_cast<double>(sums) * matrix.depth;
    }
  }
  return work;
}

/// Roughly, from the benchmarks.
double cycles_per_multiply_add(Format format, Target target) {
  constexpr double kCycles[] = {1.2, 1.2, 1.45, 1.55, 3.1};
  return format == Format::kFloat32 && target == Target::kCortexM0Plus
             ? 20
             : kCycles[static_cast<int>(format)];
}

Options options_of(const Quantiser& quantiser, const Samples& samples, const Mix& start,
                   Target target) {
  const Probe probe(quantiser.graph(), samples);
  const std::map<int, double> work = work_by_layer(quantiser.graph(), start);
  Progress progress("weighing layers", work.size());
  Options options;
  for (const auto& [layer, amount] : work) {
    for (const Format format :
         {Format::kInt8, Format::kInt8x8, Format::kInt16x8, Format::kInt16x16, Format::kFloat32}) {
      if (format != start.base && format < std::max(start.base, Format::kInt16x8)) continue;
      const double noise =
          format == Format::kFloat32
              ? 0
              : probe.noise_of(quantiser.quantise({Format::kFloat32, {{layer, format}}}).graph);
      options[layer].push_back({format, noise, amount * cycles_per_multiply_add(format, target)});
    }
    progress.advance();
  }
  return options;
}

/// Each mix widens one layer of the mix before it. The last is all float.
std::vector<Mix> ladder_of(Options options, const Mix& start) {
  std::vector<Mix> ladder = {start};
  for (;;) {
    std::optional<std::pair<int, int>> best;
    double best_yield = -HUGE_VAL;
    for (const auto& [layer, left] : options) {
      for (int i = 1; i < static_cast<int>(left.size()); ++i) {
        const double yield = (left[0].noise - left[i].noise) / (left[i].cost - left[0].cost);
        if (yield <= best_yield) continue;
        best = {layer, i};
        best_yield = yield;
      }
    }
    if (!best) return ladder;
    std::vector<Option>& left = options[best->first];
    left.erase(left.begin(), left.begin() + best->second);
    ladder.push_back(ladder.back());
    ladder.back().layers[best->first] = left[0].format;
  }
}

/// The costliest widenings that could each be taken back by one format.
std::vector<std::pair<int, Format>> retreats_of(const Options& options, const Mix& mix) {
  constexpr std::size_t kMostTries = 6;
  std::multimap<double, std::pair<int, Format>, std::greater<>> by_saving;
  for (const auto& [layer, listed] : options) {
    for (std::size_t i = 1; mix.layers.count(layer) != 0 && i < listed.size(); ++i) {
      if (listed[i].format == mix.layers.at(layer))
        by_saving.insert({listed[i].cost - listed[i - 1].cost, {layer, listed[i - 1].format}});
    }
  }
  std::vector<std::pair<int, Format>> retreats;
  for (const auto& entry : by_saving) {
    if (retreats.size() < kMostTries) retreats.push_back(entry.second);
  }
  return retreats;
}

}  // namespace

std::optional<Mix> cheapest_mix(const Quantiser& quantiser, const Samples& samples,
                                const Mix& start, Target target,
                                const std::function<bool(const Mix&)>& suffices) {
  if (suffices(start)) return start;
  const Options options = options_of(quantiser, samples, start, target);
  const std::vector<Mix> ladder = ladder_of(options, start);
  Progress progress("trying mixes", std::ilogb(ladder.size()) + 7);
  const auto falls_short = [&](const Mix& mix) {
    progress.advance();
    return !suffices(mix);
  };
  const auto found = std::partition_point(ladder.begin() + 1, ladder.end(), falls_short);
  if (found == ladder.end()) return std::nullopt;
  Mix mix = *found;
  for (const auto& [layer, format] : retreats_of(options, mix)) {
    Mix narrower = mix;
    narrower.layers[layer] = format;
    if (format == mix.base) narrower.layers.erase(layer);
    if (!falls_short(narrower)) mix = narrower;
  }
  return mix;
}

}  // namespace kilonet::compiler

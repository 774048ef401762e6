// Chooses the cuts of `--split auto` by the estimates of the kernels.
#include <algorithm>
#include <numeric>
#include <optional>

#include "graph/layer_names.hpp"
#include "kernels/table.hpp"
#include "schedule/split.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

double cycles_of(const Operands& operands, Target target) {
  return concerning(describe(operands.node.source),
                    [&] { return estimated_cycles(operands, target); });
}

/// A place where the model can be cut, or one of its ends.
struct Boundary {
  /// The indices of the layers on either side.
  int before = 0;
  int after = 0;
  double crossing_bytes = 0;
  /// Of all before it, for each core.
  std::vector<double> cycles = {};
};

double bytes_of(const Graph& graph, const std::vector<TensorId>& ids) {
  double bytes = 0;
  for (const TensorId id : ids) bytes += graph.tensors[id].bytes();
  return bytes;
}

std::optional<Cut> cut_before(const Graph& graph, const std::set<int>& layers, int first) {
  Grouping grouping = {2, {}, 1};
  for (const int layer : layers) grouping.groups[layer] = layer < first ? 0 : 1;
  try {
    return plan_cut(graph, grouping);
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

std::vector<Boundary> boundaries_of(const Graph& graph, const std::vector<CoreClock>& cores) {
  std::set<int> layers;
  std::vector<std::vector<double>> costs;
  for (const Node& node : graph.nodes) {
    for (const SourceLayer& source : sources_of(node)) layers.insert(source.index);
    costs.emplace_back();
    for (const CoreClock core : cores) {
      costs.back().push_back(cycles_of({graph, node}, core.target) /
                             graph.tensors[node.output()].cadence.period);
    }
  }
  const auto cycles_in_group_0 = [&](const std::vector<int>& groups) {
    std::vector<double> sums(cores.size());
    for (std::size_t node = 0; node < costs.size(); ++node) {
      for (std::size_t core = 0; groups[node] == 0 && core < sums.size(); ++core)
        sums[core] += costs[node][core];
    }
    return sums;
  };

  std::vector<Boundary> boundaries = {
      {0, 0, bytes_of(graph, graph.inputs), std::vector<double>(cores.size())}};
  int before = 0;
  for (const int layer : layers) {
    if (const std::optional<Cut> cut = cut_before(graph, layers, layer))
      boundaries.push_back(
          {before, layer, bytes_of(graph, cut->links[0]), cycles_in_group_0(cut->nodes)});
    before = layer;
  }
  boundaries.push_back({before, before, bytes_of(graph, graph.outputs),
                        cycles_in_group_0(std::vector<int>(costs.size()))});
  return boundaries;
}

/// Groups from the model's start up to some boundary.
struct Stages {
  /// In microseconds.
  double slowest = HUGE_VAL;
  std::vector<GroupChoice> groups = {};
};

Stages best_stages(const std::vector<Boundary>& boundaries, const std::vector<CoreClock>& cores,
                   const std::vector<std::size_t>& order) {
  std::vector<Stages> best(boundaries.size());
  best.front().slowest = 0;
  for (const std::size_t core : order) {
    std::vector<Stages> longer(boundaries.size());
    for (std::size_t end = 1; end < boundaries.size(); ++end) {
      for (std::size_t begin = 0; begin < end; ++begin) {
        const Boundary& from = boundaries[begin];
        const Boundary& to = boundaries[end];
        const double work = to.cycles[core] - from.cycles[core];
        const double copying = kCyclesPerMovedByte * (from.crossing_bytes + to.crossing_bytes);
        const double slowest = std::max(best[begin].slowest, (work + copying) / cores[core].mhz);
        if (work <= 0 || slowest >= longer[end].slowest) continue;
        longer[end] = {slowest, best[begin].groups};
        longer[end].groups.push_back(
            {cores[core].target, fmt::format("{}..{}", from.after, to.before)});
      }
    }
    best = std::move(longer);
  }
  return best.back();
}

}  // namespace

SplitOptions balanced(const Graph& graph, SplitOptions options) {
  const std::vector<CoreClock>& cores = options.cores;
  const std::vector<Boundary> boundaries = boundaries_of(graph, cores);
  std::vector<std::size_t> order(cores.size());
  std::iota(order.begin(), order.end(), 0);
  Stages best;
  do {
    Stages stages = best_stages(boundaries, cores, order);
    if (stages.slowest < best.slowest) best = std::move(stages);
  } while (std::next_permutation(order.begin(), order.end()));
  if (best.groups.empty())
    refuse("the model has too few layers for {} cores; run whole frames on each", cores.size());
  double alone = HUGE_VAL;
  for (const std::size_t core : order)
    alone = std::min(alone, boundaries.back().cycles[core] / cores[core].mhz);
  options.groups = best.groups;
  options.gain = alone / best.slowest;
  return options;
}

}  // namespace kilonet::compiler

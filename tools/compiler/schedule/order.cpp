#include "schedule/order.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace kilonet::compiler {
namespace {

/// Some of the steps, in an order in which they can run.
struct Prefix {
  std::vector<int> order;
  std::vector<bool> done;
  /// The steps whose inputs are all there.
  std::vector<int> ready;
  /// Both count from the bytes of the model's inputs.
  std::int64_t alive = 0;
  std::int64_t peak = 0;
};

class Dependencies {
 public:
  explicit Dependencies(const Sequence& sequence) : sequence_(sequence), graph_(sequence.graph()) {
    for (int step = 0; step < count(); ++step) {
      for (const TensorId id : sequence.steps()[step].node.outputs) writers_[id] = step;
      for (const TensorId id : wholes_read_by(step)) readers_[id].insert(step);
    }
    for (const TensorId id : graph_.outputs) lasting_.insert(sequence.part_of(id).whole);
    for (const State& state : graph_.states)
      lasting_.insert({state.before, sequence.part_of(state.after).whole});
  }

  int count() const { return static_cast<int>(sequence_.steps().size()); }

  Prefix start() const {
    Prefix prefix = {{}, std::vector<bool>(count()), {}};
    for (int step = 0; step < count(); ++step) {
      if (can_run(prefix, step)) prefix.ready.push_back(step);
    }
    return prefix;
  }

  Prefix extended(Prefix prefix, int step) const {
    const Lowered& lowered = sequence_.steps()[step];
    const Choice choice = {&lowered.node, &lowered.layers.front()};
    prefix.order.push_back(step);
    prefix.done[step] = true;
    prefix.ready.erase(std::find(prefix.ready.begin(), prefix.ready.end(), step));
    for (const TensorId id : lowered.node.outputs) {
      prefix.alive += bytes_of(id);
      for (const int reader : readers_of(id)) {
        if (can_run(prefix, reader) &&
            std::count(prefix.ready.begin(), prefix.ready.end(), reader) == 0)
          prefix.ready.push_back(reader);
      }
    }
    std::int64_t overlap = 0;
    std::int64_t freed = 0;
    std::set<TensorId> seen;
    for (std::size_t i = 0; i < lowered.inputs().size(); ++i) {
      const TensorId whole = sequence_.part_of(lowered.inputs()[i]).whole;
      if (!seen.insert(whole).second || !is_finished(prefix, whole)) continue;
      freed += bytes_of(whole);
      overlap = std::max(overlap, std::min(bytes_of(whole), bytes_of(lowered.node.output()) -
                                                                choice.lead(0, i, graph_)));
    }
    prefix.peak = std::max(prefix.peak, prefix.alive + choice.layer->workspace_bytes - overlap);
    prefix.alive -= freed;
    return prefix;
  }

 private:
  std::set<TensorId> wholes_read_by(int step) const {
    std::set<TensorId> wholes;
    for (const TensorId id : sequence_.steps()[step].inputs())
      wholes.insert(sequence_.part_of(id).whole);
    return wholes;
  }

  const std::set<int>& readers_of(TensorId whole) const {
    static const std::set<int> kNone;
    return readers_.count(whole) == 0 ? kNone : readers_.at(whole);
  }

  std::int64_t bytes_of(TensorId whole) const {
    return graph_.tensors[whole].data ? 0 : graph_.tensors[whole].bytes();
  }

  bool can_run(const Prefix& prefix, int step) const {
    const std::set<TensorId> wholes = wholes_read_by(step);
    return std::all_of(wholes.begin(), wholes.end(), [&](TensorId id) {
      return writers_.count(id) == 0 || prefix.done[writers_.at(id)];
    });
  }

  bool is_finished(const Prefix& prefix, TensorId whole) const {
    const std::set<int>& readers = readers_of(whole);
    return lasting_.count(whole) == 0 &&
           std::all_of(readers.begin(), readers.end(), [&](int step) { return prefix.done[step]; });
  }

  const Sequence& sequence_;
  const Graph& graph_;
  std::map<TensorId, int> writers_;
  std::map<TensorId, std::set<int>> readers_;
  std::set<TensorId> lasting_;
};

/// The best prefixes that are one step longer, with no two of the same steps.
std::vector<Prefix> next_beam(const Dependencies& steps, const std::vector<Prefix>& beam) {
  constexpr std::size_t kWidth = 16;
  constexpr std::size_t kBranches = 8;
  std::vector<Prefix> longer;
  for (const Prefix& prefix : beam) {
    // The newest ones go on with the branch under way.
    for (std::size_t i = prefix.ready.size() - std::min(prefix.ready.size(), kBranches);
         i < prefix.ready.size(); ++i)
      longer.push_back(steps.extended(prefix, prefix.ready[i]));
  }
  std::stable_sort(longer.begin(), longer.end(), [](const Prefix& a, const Prefix& b) {
    return std::tie(a.peak, a.alive) < std::tie(b.peak, b.alive);
  });
  std::vector<Prefix> best;
  for (Prefix& prefix : longer) {
    const auto is_twin = [&](const Prefix& other) { return other.done == prefix.done; };
    if (best.size() < kWidth && std::none_of(best.begin(), best.end(), is_twin))
      best.push_back(std::move(prefix));
  }
  return best;
}

}  // namespace

std::vector<int> least_peak_order(const Sequence& sequence) {
  const Dependencies steps(sequence);
  Prefix own = steps.start();
  std::vector<Prefix> beam = {own};
  for (int step = 0; step < steps.count(); ++step) {
    own = steps.extended(std::move(own), step);
    beam = next_beam(steps, beam);
  }
  return beam.front().peak < own.peak ? beam.front().order : own.order;
}

}  // namespace kilonet::compiler

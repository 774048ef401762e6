// A beam search over the orders in which the steps can run.
#include "schedule/order.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

namespace kilonet::compiler {
namespace {

constexpr int kNone = -1;

/// What a set of steps needs, in some order. Bytes count from those of the model's inputs.
struct Score {
  std::int64_t peak = 0;
  std::int64_t alive = 0;
  /// Of the set, whatever its order.
  std::uint64_t hash = 0;
};

/// Some of the steps, in an order in which they can run.
struct Prefix {
  std::vector<bool> done;
  /// The steps whose inputs are all there.
  std::vector<int> ready;
  Score score;
};

class Dependencies {
 public:
  explicit Dependencies(const Sequence& sequence) : wholes_(sequence.graph().tensors.size()) {
    const Graph& graph = sequence.graph();
    for (const Lowered& step : sequence.steps()) add(step, sequence);
    for (const TensorId id : graph.inputs) wholes_[id].lasts = !sequence.is_in_scratch(id);
    for (const TensorId id : graph.outputs) wholes_[sequence.part_of(id).whole].lasts = true;
    for (const State& state : graph.states)
      wholes_[state.before].lasts = wholes_[sequence.part_of(state.after).whole].lasts = true;
  }

  int count() const { return static_cast<int>(steps_.size()); }

  Prefix start() const {
    Prefix prefix = {std::vector<bool>(count()), {}, {}};
    for (int step = 0; step < count(); ++step) {
      if (can_run(prefix, step)) prefix.ready.push_back(step);
    }
    return prefix;
  }

  Score score_with(const Prefix& prefix, int step) const {
    const Needs& needs = steps_[step];
    std::int64_t overlap = 0;
    std::int64_t freed = 0;
    for (const Read& read : needs.reads) {
      if (!is_last_reader(prefix, step, wholes_[read.whole])) continue;
      freed += read.bytes;
      overlap = std::max(overlap, read.overlap);
    }
    const std::int64_t alive = prefix.score.alive + needs.written_bytes;
    return {std::max(prefix.score.peak, alive + needs.workspace_bytes - overlap), alive - freed,
            prefix.score.hash ^ needs.hash};
  }

  void extend(Prefix& prefix, int step) const {
    std::vector<int>& ready = prefix.ready;
    prefix.score = score_with(prefix, step);
    prefix.done[step] = true;
    ready.erase(std::find(ready.rbegin(), ready.rend(), step).base() - 1);
    const auto waiting = static_cast<std::ptrdiff_t>(ready.size());
    for (const TensorId id : steps_[step].outputs) {
      const auto earlier = static_cast<std::ptrdiff_t>(ready.size());
      for (const int reader : wholes_[id].readers) {
        if (can_run(prefix, reader) &&
            std::count(ready.begin() + waiting, ready.begin() + earlier, reader) == 0)
          ready.push_back(reader);
      }
    }
  }

 private:
  struct Whole {
    int writer = kNone;
    std::vector<int> readers;
    bool lasts = false;
  };
  struct Read {
    TensorId whole;
    std::int64_t bytes;
    /// What the output may take of it.
    std::int64_t overlap;
  };
  struct Needs {
    std::vector<TensorId> outputs;
    std::int64_t workspace_bytes;
    std::uint64_t hash;
    std::int64_t written_bytes = 0;
    std::vector<Read> reads = {};
  };

  void add(const Lowered& step, const Sequence& sequence) {
    const Graph& graph = sequence.graph();
    const auto bytes_of = [&](TensorId id) {
      return graph.tensors[id].data ? 0 : graph.tensors[id].bytes();
    };
    const Choice choice = {&step.node, &step.layers.front()};
    Needs needs = {step.node.outputs, choice.layer->workspace_bytes, random_()};
    for (const TensorId id : needs.outputs) {
      wholes_[id].writer = count();
      needs.written_bytes += bytes_of(id);
    }
    for (std::size_t i = 0; i < step.inputs().size(); ++i) {
      const TensorId whole = sequence.part_of(step.inputs()[i]).whole;
      std::vector<int>& readers = wholes_[whole].readers;
      if (graph.tensors[whole].data || (!readers.empty() && readers.back() == count())) continue;
      readers.push_back(count());
      const int spare = bytes_of(step.node.output()) - choice.lead(0, i, graph);
      needs.reads.push_back({whole, bytes_of(whole), std::min(bytes_of(whole), spare)});
    }
    steps_.push_back(std::move(needs));
  }

  // Both look from the back, where a step that is not done is likeliest.

  bool can_run(const Prefix& prefix, int step) const {
    const std::vector<Read>& reads = steps_[step].reads;
    return std::all_of(reads.rbegin(), reads.rend(), [&](const Read& read) {
      const int writer = wholes_[read.whole].writer;
      return writer == kNone || prefix.done[writer];
    });
  }

  static bool is_last_reader(const Prefix& prefix, int step, const Whole& whole) {
    const auto has_read = [&](int reader) { return reader == step || prefix.done[reader]; };
    return !whole.lasts && has_read(whole.readers.front()) &&
           std::all_of(whole.readers.rbegin(), whole.readers.rend(), has_read);
  }

  std::vector<Whole> wholes_;
  std::vector<Needs> steps_;
  std::mt19937_64 random_;
};

/// A prefix of the beam, and a step to follow it.
struct Move {
  std::size_t prefix;
  int step;
  Score score;
};

/// The best moves, of which no two give the same set of steps.
std::vector<Move> best_moves(const Dependencies& steps, const std::vector<Prefix>& beam) {
  constexpr std::size_t kWidth = 16;
  constexpr std::size_t kBranches = 8;
  std::vector<Move> moves;
  for (std::size_t prefix = 0; prefix < beam.size(); ++prefix) {
    // The newest ones go on with the branch under way.
    const std::vector<int>& ready = beam[prefix].ready;
    for (std::size_t i = ready.size() - std::min(ready.size(), kBranches); i < ready.size(); ++i)
      moves.push_back({prefix, ready[i], steps.score_with(beam[prefix], ready[i])});
  }
  std::stable_sort(moves.begin(), moves.end(), [](const Move& a, const Move& b) {
    return std::tie(a.score.peak, a.score.alive) < std::tie(b.score.peak, b.score.alive);
  });
  std::vector<Move> best;
  for (const Move& move : moves) {
    const auto is_twin = [&](const Move& other) { return other.score.hash == move.score.hash; };
    if (best.size() < kWidth && std::none_of(best.begin(), best.end(), is_twin))
      best.push_back(move);
  }
  return best;
}

}  // namespace

std::vector<int> least_peak_order(const Sequence& sequence) {
  const Dependencies steps(sequence);
  Prefix own = steps.start();
  std::vector<Prefix> beam = {own};
  std::vector<Prefix> longer;
  std::vector<std::vector<Move>> history;
  for (int step = 0; step < steps.count(); ++step) {
    steps.extend(own, step);
    const std::vector<Move>& moves = history.emplace_back(best_moves(steps, beam));
    longer.resize(moves.size());
    for (std::size_t i = 0; i < moves.size(); ++i)
      steps.extend(longer[i] = beam[moves[i].prefix], moves[i].step);
    beam.swap(longer);
  }
  std::vector<int> order(history.size());
  std::iota(order.begin(), order.end(), 0);
  if (beam.front().score.peak >= own.score.peak) return order;
  for (std::size_t place = order.size(), prefix = 0; place-- > 0;) {
    order[place] = history[place][prefix].step;
    prefix = history[place][prefix].prefix;
  }
  return order;
}

}  // namespace kilonet::compiler

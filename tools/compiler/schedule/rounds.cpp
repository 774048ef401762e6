#include "schedule/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "graph/matrix.hpp"
#include "kernels/cpp_text.hpp"
#include "kernels/table.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using Round = std::vector<const Node*>;

constexpr int kFewestRounds = 3;
/// Bounds the depth of the library's templates.
constexpr std::size_t kMostNodes = 600;

/// All that decides what a node does, but for its inputs' values and a Slice's starts.
std::string signature_of(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  std::string text = std::to_string(operation.index());
  for (const auto* ids : {&operands.node.inputs, &operands.node.outputs}) {
    for (const TensorId id : *ids) {
      const Tensor& tensor = operands.graph.tensors[id];
      text += fmt::format(" {} {} {} {}", name_of(tensor.type), to_string(tensor.shape),
                          fmt::join(tensor.scaling.scales, ","), tensor.zero_point());
    }
  }
  if (const auto* slice = std::get_if<op::Slice>(&operation)) {
    for (const Span span : slice->spans) text += fmt::format(" {}", span.count > 1 ? span.step : 1);
  } else if (is_weighted(operation)) {
    const SlidingWindow* const window = window_of(operation);
    text += fmt::format(" {} {} {}", activation_of(operation)->low, activation_of(operation)->high,
                        window == nullptr ? "" : to_cpp(*window));
  } else {
    const Layer layer =
        concerning(describe(operands.node.source), [&] { return lower(operands, {}); });
    text += one_line_type(layer) + layer.constants.image.bytes();
  }
  return text;
}

class Comparer {
 public:
  Comparer(const Wiring& wiring, const std::vector<Round>& all) : wiring_(wiring), all_(all) {
    for (std::size_t round = 0; round < all.size(); ++round) {
      std::string& signature = signatures_.emplace_back();
      int slot = 0;
      for (const Node* const node : all[round]) {
        signature += signature_of({wiring.graph(), *node}) + ';';
        for (const TensorId id : node->outputs) slots_[id] = {round, slot++};
      }
    }
  }

  /// The run that starts with this round.
  Rounds from(std::size_t first) const {
    Rounds rounds = {{all_[first]}};
    for (const Node* const node : all_[first]) {
      rounds.advances.emplace_back();
      std::vector<Feeding>& feedings = rounds.feedings.emplace_back();
      for (const TensorId id : node->inputs)
        feedings.push_back(
            {round_of(id) == first ? Feeding::Way::kOwn : Feeding::Way::kSame, {id}});
    }
    for (std::size_t next = first + 1;
         next < all_.size() && signatures_[next] == signatures_[first]; ++next) {
      if (!extend(rounds, next)) break;
    }
    return rounds;
  }

 private:
  std::optional<std::size_t> round_of(TensorId id) const {
    const auto slot = slots_.find(id);
    return slot == slots_.end() ? std::nullopt : std::optional(slot->second.first);
  }

  /// The second round decides the way, and later ones must keep to it.
  std::optional<Feeding::Way> way_with(const Feeding& feeding, TensorId id,
                                       std::size_t round) const {
    using Way = Feeding::Way;
    const TensorId last = feeding.values.back();
    const bool is_second = feeding.values.size() == 1;
    const auto is_result = [&](std::size_t of) {
      return round_of(id) == of && round_of(last) == of - 1 &&
             slots_.at(id).second == slots_.at(last).second;
    };
    if (feeding.way == Way::kOwn) return is_result(round) ? std::optional(Way::kOwn) : std::nullopt;
    if (is_second ? round_of(id) == round - 1
                  : feeding.way == Way::kCarried && is_result(round - 1))
      return Way::kCarried;
    if (feeding.way == Way::kCarried) return {};
    if (wiring_[id].data && wiring_[last].data)
      return id == last || wiring_[id].data == wiring_[last].data ? feeding.way : Way::kConstants;
    return id == last ? std::optional(Way::kSame) : std::nullopt;
  }

  /// How a Slice moves from one round to the next. The step is 0 if it stays.
  static std::optional<Advance> advance_of(const Node& before, const Node& after) {
    Advance advance = {0, 0};
    const auto* slice = std::get_if<op::Slice>(&after.operation);
    for (std::size_t axis = 0; slice != nullptr && axis < slice->spans.size(); ++axis) {
      const int step =
          slice->spans[axis].start - std::get<op::Slice>(before.operation).spans[axis].start;
      if (step != 0 && advance.step != 0) return {};
      if (step != 0) advance = {static_cast<int>(axis), step};
    }
    return advance;
  }

  bool extend(Rounds& rounds, std::size_t round) const {
    std::vector<Feeding::Way> ways;
    std::vector<std::optional<Advance>> advances;
    for (std::size_t at = 0; at < all_[round].size(); ++at) {
      const Node& node = *all_[round][at];
      const std::optional<Advance> advance = advance_of(*rounds.nodes.back()[at], node);
      const Advance known = rounds.advances[at].value_or(Advance{0, 0});
      if (!advance ||
          (rounds.count() > 1 && (advance->axis != known.axis || advance->step != known.step)))
        return false;
      advances.push_back(advance->step == 0 ? std::nullopt : advance);

      const std::size_t parameters = 2 * matrices_of({wiring_.graph(), node}).size();
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const std::optional<Feeding::Way> way =
            way_with(rounds.feedings[at][i], node.inputs[i], round);
        if (!way || (i > 0 && i <= parameters && way != Feeding::Way::kSame)) return false;
        ways.push_back(*way);
      }
    }
    auto way = ways.begin();
    for (std::size_t at = 0; at < all_[round].size(); ++at) {
      for (std::size_t i = 0; i < rounds.feedings[at].size(); ++i) {
        rounds.feedings[at][i].way = *way++;
        rounds.feedings[at][i].values.push_back(all_[round][at]->inputs[i]);
      }
    }
    rounds.advances = std::move(advances);
    rounds.nodes.push_back(all_[round]);
    return true;
  }

  const Wiring& wiring_;
  const std::vector<Round>& all_;
  std::vector<std::string> signatures_;
  /// For each result, its round and its place among that round's results.
  std::map<TensorId, std::pair<std::size_t, int>> slots_;
};

}  // namespace

std::vector<TensorId> Rounds::results() const {
  std::vector<TensorId> ids;
  for (const Round& round : nodes) {
    for (const Node* const node : round)
      ids.insert(ids.end(), node->outputs.begin(), node->outputs.end());
  }
  return ids;
}

std::optional<Rounds> like_rounds(const Wiring& wiring, int layer) {
  std::vector<Round> all;
  for (const Node& node : wiring.graph().nodes) {
    if (node.source.index != layer || !node.source.round) continue;
    all.resize(std::max<std::size_t>(all.size(), *node.source.round + 1));
    all[*node.source.round].push_back(&node);
  }
  const Comparer comparer(wiring, all);
  std::optional<Rounds> best;
  for (std::size_t first = 0; first < all.size();) {
    Rounds rounds = comparer.from(first);
    first += std::max(rounds.count() - 2, 1);
    const std::size_t size = rounds.nodes[0].size();
    if (size > 0 && size <= kMostNodes &&
        rounds.count() >= (best ? best->count() + 1 : kFewestRounds))
      best = std::move(rounds);
  }
  return best;
}

}  // namespace kilonet::compiler

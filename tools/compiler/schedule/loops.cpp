// The last round of a run becomes the body, so that what follows finds its results. Whatever else
// changes by the round is taken from a tensor, or put into one, by an index that counts along.
#include "schedule/loops.hpp"

#include <algorithm>
#include <utility>

#include "schedule/rounds.hpp"

namespace kilonet::compiler {
namespace {

class Roller {
 public:
  Roller(Rolled& rolled, const Wiring& wiring, const Rounds& rounds)
      : rolled_(rolled),
        wiring_(wiring),
        rounds_(rounds),
        source_(rounds.nodes.back().back()->source) {
    for (int round = 0; round < rounds.count(); ++round) {
      std::size_t slot = 0;
      for (const Node* const node : rounds.nodes[round]) {
        for (const TensorId id : node->outputs) {
          slots_[id] = {round, slot++};
          if (round + 1 == rounds.count()) last_.push_back(id);
        }
      }
    }
  }

  /// The graph's nodes in their new order. None if the rounds cannot run as one.
  std::optional<std::vector<Node>> roll() {
    const std::vector<bool> follows = wiring_.following(rounds_.results());
    for (const std::vector<Feeding>& feedings : rounds_.feedings) {
      for (const Feeding& feeding : feedings) {
        if (feeding.way != Feeding::Way::kOwn && follows[feeding.values[0]]) return {};
      }
    }
    for (const TensorId id : rolled_.graph.outputs) {
      if (slots_.count(id) != 0) return {};
    }
    for (std::size_t at = 0; at < rounds_.feedings.size(); ++at) add_to_body(at);

    std::vector<Node> nodes;
    for (const Node& node : wiring_.graph().nodes) {
      if (!follows[node.output()]) nodes.push_back(node);
      if (follows[node.output()] && slots_.count(node.output()) == 0) add_after(node);
    }
    for (State& state : rolled_.graph.states) state.after = after_loop(state.after);
    carry_over();

    nodes.insert(nodes.end(), before_.begin(), before_.end());
    for (const Node& node : body_) rolled_.loops[node.output()] = {source_.index, rounds_.count()};
    nodes.insert(nodes.end(), body_.begin(), body_.end());
    nodes.insert(nodes.end(), after_.begin(), after_.end());
    return nodes;
  }

 private:
  const Tensor& tensor(TensorId id) const { return rolled_.graph.tensors[id]; }

  TensorId add(std::vector<Node>& nodes, const Operation& operation, std::vector<TensorId> inputs,
               const Shape& shape) {
    const Tensor& like = tensor(inputs[0]);
    const TensorId id = rolled_.graph.add({source_.name, like.type, shape, like.scaling, {}});
    nodes.push_back(
        {{source_.index, source_.kind, source_.name}, {}, operation, std::move(inputs), {id}});
    return id;
  }

  TensorId reshaped(std::vector<Node>& nodes, TensorId id, const Shape& shape) {
    return add(nodes, op::Reshape{shape}, {id}, shape);
  }

  TensorId copied(std::vector<Node>& nodes, TensorId id) {
    const TensorId copy = reshaped(nodes, id, tensor(id).shape);
    rolled_.copies.insert(copy);
    return copy;
  }

  TensorId numbers(const std::vector<int>& values) {
    Tensor constant = {
        source_.name, ElementType::kInt32, {static_cast<int>(values.size())}, {}, {}};
    constant.set_integers({values.begin(), values.end()});
    return rolled_.graph.add(constant);
  }

  /// The indices of a span, which move by `step` in each round.
  TensorId counter(Span first, int step) {
    const std::vector<int> indices = Walk{{first.count}, {first.step}, first.start}.offsets();
    const auto [entry, is_new] = counters_.try_emplace({indices, step});
    if (is_new) entry->second = copied(before_, numbers(indices));
    return entry->second;
  }

  TensorId round_index() { return counter({0, 1, 1}, 1); }

  TensorId fed(const Feeding& feeding) {
    const TensorId last = feeding.values.back();
    if (feeding.way == Feeding::Way::kCarried) {
      const auto [entry, is_new] =
          carried_.try_emplace({feeding.values[0], last_[slots_.at(last).second]});
      if (is_new) entry->second = copied(before_, feeding.values[0]);
      return entry->second;
    }
    if (feeding.way != Feeding::Way::kConstants) return last;
    Tensor all = {source_.name,
                  tensor(last).type,
                  {rounds_.count(), tensor(last).size()},
                  tensor(last).scaling,
                  ""};
    for (const TensorId id : feeding.values) *all.data += tensor(id).data.value();
    const TensorId row =
        add(body_, op::Take{0}, {rolled_.graph.add(all), round_index()}, {1, all.shape[1]});
    return reshaped(body_, row, tensor(last).shape);
  }

  void add_to_body(std::size_t at) {
    Node node = *rounds_.nodes.back()[at];
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      node.inputs[i] = fed(rounds_.feedings[at][i]);
    if (const std::optional<Advance> advance = rounds_.advances[at]) {
      const Span first =
          std::get<op::Slice>(rounds_.nodes.front()[at]->operation).spans[advance->axis];
      Shape shape = tensor(node.inputs[0]).shape;
      shape[advance->axis] = first.count;
      node.inputs = {add(body_, op::Take{advance->axis},
                         {node.inputs[0], counter(first, advance->step)}, shape)};
      std::get<op::Slice>(node.operation).spans[advance->axis] = {0, 1, first.count};
    }
    body_.push_back(std::move(node));
  }

  /// The results of every round in one slot, as the rows of a matrix.
  TensorId list_of(std::size_t slot) {
    const auto [entry, is_new] = lists_.try_emplace(slot);
    if (!is_new) return entry->second;
    Tensor zero = {source_.name, tensor(last_[slot]).type, {1, 1}, tensor(last_[slot]).scaling, {}};
    const Shape shape = {rounds_.count(), tensor(last_[slot]).size()};
    const TensorId empty = add(before_, op::Slice{{{0, 0, shape[0]}, {0, 0, shape[1]}}},
                               {rolled_.graph.add(zero.zeros())}, shape);
    entry->second = add(body_, op::Put{0},
                        {empty, round_index(), reshaped(body_, last_[slot], {1, shape[1]})}, shape);
    rolled_.carried[entry->second] = empty;
    return entry->second;
  }

  TensorId rows_of(std::size_t slot, int first, int count, const Shape& shape) {
    const int size = tensor(last_[slot]).size();
    return reshaped(
        after_,
        add(after_, op::Slice{{{first, 1, count}, {0, 1, size}}}, {list_of(slot)}, {count, size}),
        shape);
  }

  /// Whether a tensor of the body may be only a place in another, which the next round overwrites.
  bool may_be_part(TensorId id) const {
    const Node* const node = wiring_.writer(wiring_.root(id));
    return slots_.count(wiring_.root(id)) == 0 ||
           slots_.at(wiring_.root(id)).first + 1 < rounds_.count() ||
           is_one_of<op::Slice>(node->operation);
  }

  TensorId after_loop(TensorId id) {
    const auto slot = slots_.find(id);
    if (slot == slots_.end()) return id;
    const auto [round, place] = slot->second;
    if (round + 1 == rounds_.count()) return may_be_part(id) ? copied(body_, id) : id;
    return rows_of(place, round, 1, tensor(id).shape);
  }

  /// A Concat of flat runs takes the results of rounds in a row as one.
  void add_after(Node node) {
    const auto* concat = std::get_if<op::Concat>(&node.operation);
    const std::vector<TensorId> inputs = std::exchange(node.inputs, {});
    const bool is_flat = concat != nullptr && size_of(permuted(tensor(inputs[0]).shape,
                                                               axes_between(0, concat->axis))) == 1;
    const auto slot_of = [&](std::size_t i) {
      const auto slot = slots_.find(wiring_.root(inputs[i]));
      return slot == slots_.end() ? std::pair(-2, last_.size()) : slot->second;
    };
    for (std::size_t i = 0; i < inputs.size();) {
      const auto [round, place] = slot_of(i);
      int count = 1;
      while (is_flat && i + count < inputs.size() &&
             slot_of(i + count) == std::pair(round + count, place))
        ++count;
      Shape shape = tensor(inputs[i]).shape;
      if (count > 1) shape[concat->axis] *= count;
      node.inputs.push_back(count > 1 ? rows_of(place, round, count, shape)
                                      : after_loop(inputs[i]));
      if (count > 1) rolled_.graph.tensors[node.inputs.back()].scaling = tensor(inputs[i]).scaling;
      i += count;
    }
    after_.push_back(std::move(node));
  }

  void carry_over() {
    std::vector<std::pair<TensorId, TensorId>> moves;
    for (const auto& [ends, place] : carried_)
      moves.emplace_back(may_be_part(ends.second) ? copied(body_, ends.second) : ends.second,
                         place);
    for (const auto& [value, place] : moves) rolled_.carried[copied(body_, value)] = place;
    if (carried_.empty()) round_index();
    for (const auto& [start, place] : counters_) {
      const TensorId next = add(body_, op::Binary{op::Binary::Kind::kAdd},
                                {place, numbers({start.second})}, tensor(place).shape);
      rolled_.carried[next] = place;
    }
  }

  Rolled& rolled_;
  const Wiring& wiring_;
  const Rounds& rounds_;
  SourceLayer source_;
  /// For each result, its round and its slot; and the last round's results by slot.
  std::map<TensorId, std::pair<int, std::size_t>> slots_;
  std::vector<TensorId> last_;

  std::vector<Node> before_;
  std::vector<Node> body_;
  std::vector<Node> after_;
  /// The places of what changes: by the first indices and their step; by the first value and the
  /// next; and by the slot.
  std::map<std::pair<std::vector<int>, int>, TensorId> counters_;
  std::map<std::pair<TensorId, TensorId>, TensorId> carried_;
  std::map<std::size_t, TensorId> lists_;
};

}  // namespace

Rolled roll_loops(Graph graph) {
  Rolled rolled = {std::move(graph)};
  std::set<int> layers;
  for (const Node& node : rolled.graph.nodes) {
    if (node.source.round) layers.insert(node.source.index);
  }
  for (const int layer : layers) {
    const Wiring wiring(rolled.graph);
    const std::optional<Rounds> rounds = like_rounds(wiring, layer);
    std::optional<std::vector<Node>> nodes =
        rounds ? Roller(rolled, wiring, *rounds).roll() : std::nullopt;
    if (nodes) rolled.graph.nodes = *std::move(nodes);
  }
  return rolled;
}

}  // namespace kilonet::compiler

// The result of a move is known, where it can be, as runs of other tensors' flat values.
#include <algorithm>
#include <map>
#include <optional>

#include "passes/passes.hpp"
#include "passes/recognise.hpp"
#include "passes/rewriter.hpp"
#include "passes/wiring.hpp"

namespace kilonet::compiler {
namespace {

struct Piece {
  TensorId whole;
  int start;
  int count;
};
using PieceList = std::vector<Piece>;

void append(PieceList& pieces, Piece next) {
  if (next.count <= 0) return;
  if (pieces.empty() || pieces.back().whole != next.whole ||
      pieces.back().start + pieces.back().count != next.start)
    return pieces.push_back(next);
  pieces.back().count += next.count;
}

/// Whether they are equal rows of one tensor, which one move can pick.
bool are_rows(const PieceList& pieces, const Graph& graph) {
  const Piece first = pieces.front();
  return graph.tensors[first.whole].size() % first.count == 0 &&
         std::all_of(pieces.begin(), pieces.end(), [&](Piece piece) {
           return piece.whole == first.whole && piece.count == first.count &&
                  piece.start % first.count == 0;
         });
}

bool in_one_loop(const Node& a, const Node& b) {
  return a.source.round && b.source.round && a.source.index == b.source.index;
}

class Joiner {
 public:
  explicit Joiner(const Graph& graph)
      : graph_(graph), wiring_(graph), unread_(graph.count_readers()) {
    for (const Node& node : graph.nodes) {
      if (!node.source.round || moves_values(node.operation)) continue;
      for (const TensorId id : node.inputs) {
        const Node* const writer = wiring_.writer(wiring_.root(id));
        if (writer != nullptr && in_one_loop(node, *writer))
          computed_with_.insert(wiring_.root(id));
      }
    }
    for (const Node& node : graph.nodes) look_at(node);
  }

  /// For each result that is better made from its pieces, those.
  std::map<TensorId, PieceList> finish() {
    for (auto& [id, pieces] : known_) {
      if (changed_.count(id) != 0 && unread_[id] > 0) joined_[id] = std::move(pieces);
    }
    return std::move(joined_);
  }

 private:
  /// A list's pieces are seen only within its loop, so that the next loop finds one tensor.
  bool sees_through(const Node& reader, TensorId id) const {
    const auto known = known_.find(id);
    return known != known_.end() &&
           (known->second.size() == 1 || in_one_loop(reader, *wiring_.writer(id)));
  }

  PieceList pieces_of(TensorId id, const Node& reader) const {
    return sees_through(reader, id) ? known_.at(id) : PieceList{{id, 0, wiring_[id].size()}};
  }

  std::optional<PieceList> result_of(const Node& node) const {
    const Tensor& input = wiring_[node.inputs[0]];
    PieceList result;
    if (const auto* slice = std::get_if<op::Slice>(&node.operation)) {
      const Walk walk = walk_of(*slice, input.shape);
      if (!walk.is_one_run()) return {};
      int at = -walk.start;
      for (const Piece piece : pieces_of(node.inputs[0], node)) {
        const int skipped = std::max(-at, 0);
        append(result, {piece.whole, piece.start + skipped,
                        std::min(piece.count, size_of(walk.shape) - at) - skipped});
        at += piece.count;
      }
      return result;
    }
    const auto* concat = std::get_if<op::Concat>(&node.operation);
    if (concat == nullptr ? !is_one_of<op::Reshape>(node.operation)
                          : size_of(permuted(input.shape, axes_between(0, concat->axis))) != 1)
      return {};
    for (const TensorId id : node.inputs) {
      for (const Piece piece : pieces_of(id, node)) append(result, piece);
    }
    return result;
  }

  void look_at(const Node& node) {
    std::optional<PieceList> pieces = result_of(node);
    if (!pieces || (pieces->size() > 1 && computed_with_.count(node.output()) != 0)) return;
    const auto is_joined = [&](TensorId id) {
      return sees_through(node, id) && (known_.at(id).size() > 1 || changed_.count(id) != 0);
    };
    const bool changes = std::any_of(node.inputs.begin(), node.inputs.end(), is_joined) ||
                         (is_one_of<op::Concat>(node.operation) && are_rows(*pieces, graph_));
    known_[node.output()] = *std::move(pieces);
    if (!changes) return;
    changed_.insert(node.output());
    // A list that only its loop's moves read is forgotten, or memory would grow by the square.
    for (const TensorId id : node.inputs) {
      if (sees_through(node, id) && --unread_[id] == 0 && known_.at(id).size() > 1)
        known_.erase(id);
    }
  }

  const Graph& graph_;
  const Wiring wiring_;
  /// The count of readers that need the tensor itself.
  std::vector<int> unread_;
  std::map<TensorId, PieceList> known_;
  std::set<TensorId> changed_;
  /// What its own loop needs whole, such as a sliding window, is no list.
  std::set<TensorId> computed_with_;
  std::map<TensorId, PieceList> joined_;
};

Value made_of(const PieceList& pieces, const Tensor& like, Rewriter& rewriter, const Graph& graph) {
  if (are_rows(pieces, graph)) {
    std::vector<int> rows;
    for (const Piece piece : pieces) rows.push_back(piece.start / piece.count);
    return gather(reshape(rewriter[pieces[0].whole], {kOpen, pieces[0].count}), 0, rows);
  }
  Values parts;
  for (const Piece piece : pieces) {
    const Value flat = reshape(rewriter[piece.whole], {kOpen});
    parts.push_back(rewriter.builder().reinterpret(
        slice(flat, 0, {piece.start, piece.start + piece.count}), like.scaling));
  }
  return concat(parts, 0);
}

}  // namespace

Graph join_pieces(Graph graph) {
  graph = remove_dead_nodes(std::move(graph));
  const std::map<TensorId, PieceList> joined = Joiner(graph).finish();
  if (joined.empty()) return graph;
  const Wiring wiring(graph);
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes) {
    const auto pieces = joined.find(node.output());
    if (pieces == joined.end()) {
      rewriter.keep(node);
      continue;
    }
    // What joins several rounds is part of none.
    SourceLayer source = node.source;
    const auto is_earlier = [&](Piece piece) {
      const Node* const writer = wiring.writer(piece.whole);
      return writer != nullptr && in_one_loop(node, *writer) &&
             *writer->source.round + 1 < *node.source.round;
    };
    if (std::any_of(pieces->second.begin(), pieces->second.end(), is_earlier)) source.round.reset();
    rewriter.builder().begin(source);
    rewriter.define(node.output(), made_of(pieces->second, wiring[node.output()], rewriter, graph));
  }
  return rewriter.finish();
}

}  // namespace kilonet::compiler

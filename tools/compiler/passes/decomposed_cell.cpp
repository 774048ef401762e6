// All tensors are taken by their roots, and as matrices with a row for each sequence of the batch.
#include "passes/decomposed_cell.hpp"

#include <algorithm>
#include <utility>

namespace kilonet::compiler {
namespace {

using Cell = op::Recurrent::Cell;
using Pair = std::pair<TensorId, TensorId>;

/// share * first + (1 - share) * second
struct Blend {
  TensorId share;
  std::optional<TensorId> first;
  std::optional<TensorId> second;
};

class Matcher {
  using Kind = op::Binary::Kind;

 public:
  Matcher(const Wiring& wiring, TensorId hidden)
      : wiring_(wiring),
        hidden_(hidden),
        units_(wiring[hidden].shape.back()),
        rows_(wiring[hidden].size() / units_) {}

  /// h = o * tanh(c), with c = f * old c + i * tanh(g).
  void add_lstms(std::vector<DecomposedCell>& cells) const {
    for (const auto& [output, recalled] : operands(hidden_, Kind::kMul)) {
      const std::optional<TensorId> memory = under_tanh(recalled);
      if (!memory) continue;
      DecomposedCell cell = {{Cell::kLstm}, {}, hidden_, *memory};
      if (!set_gate(cell, 3, output)) continue;
      if (learns(cell, *memory)) cells.push_back(cell);
      for (const auto& [kept, learnt] : operands(*memory, Kind::kAdd)) {
        for (const auto& [forget, old] : operands(kept, Kind::kMul)) {
          cell.carried = old;
          if (learns(cell, learnt) && set_gate(cell, 1, forget)) cells.push_back(cell);
        }
      }
    }
  }

  /// h = z * old h + (1 - z) * tanh(n), or the same with 1 - z for z.
  void add_grus(std::vector<DecomposedCell>& cells) const {
    for (const Blend& blend : blends()) {
      for (const bool is_swapped : {false, true}) {
        DecomposedCell cell = {
            {Cell::kGru}, {}, hidden_, 0, is_swapped ? blend.second : blend.first};
        const std::optional<TensorId> fresh = is_swapped ? blend.first : blend.second;
        const std::optional<TensorId> candidate = fresh ? under_tanh(*fresh) : std::nullopt;
        if (!candidate || !set_gate(cell, 0, blend.share) || !set_candidate(cell, *candidate))
          continue;
        if (is_swapped && cell.layer.gate.function == Function::kHardSigmoid &&
            cell.layer.gate.b != 0.5F)
          continue;
        cell.sums[0].value().is_negated = is_swapped;
        cells.push_back(cell);
      }
    }
  }

 private:
  int width(TensorId id) const { return wiring_[id].size() / rows_; }

  /// Both orders, if the function has no order. Only a constant may repeat.
  std::vector<Pair> operands(TensorId id, Kind kind) const {
    const Node* const node = wiring_.made_by<op::Binary>(id);
    if (node == nullptr) return {};
    const auto& binary = std::get<op::Binary>(node->operation);
    const auto fits = [&](TensorId input) {
      return wiring_[input].data || wiring_[input].size() == wiring_[id].size();
    };
    if (binary.kind != kind || !binary.activation.is_none() || !fits(node->inputs[0]) ||
        !fits(node->inputs[1]))
      return {};
    const Pair both = {wiring_.root(node->inputs[0]), wiring_.root(node->inputs[1])};
    return kind == Kind::kSub ? std::vector{both} : std::vector{both, {both.second, both.first}};
  }

  std::optional<TensorId> under_tanh(TensorId id) const {
    const Node* const node = wiring_.made_by<op::Unary>(id);
    if (node == nullptr || std::get<op::Unary>(node->operation).function != Function::kTanh)
      return {};
    return wiring_.root(node->inputs[0]);
  }

  /// If it is a range of another tensor's columns: that tensor, and the first column.
  std::optional<std::pair<TensorId, int>> as_columns(TensorId id) const {
    const Node* const node = wiring_.made_by<op::Slice>(id);
    if (node == nullptr) return {};
    const TensorId whole = node->inputs[0];
    const Walk given = walk_of(std::get<op::Slice>(node->operation), wiring_[whole].shape).joined();
    const Walk wanted = Walk{{rows_, width(id)}, {width(whole), 1}}.joined();
    if (given.shape != wanted.shape || given.strides != wanted.strides ||
        given.start + width(id) > width(whole))
      return {};
    return std::pair(whole, given.start);
  }

  /// Adds the units of a constant that is alike for each sequence, from column `first` on.
  bool add_constant(GateSum& sum, TensorId id, int first, int columns) const {
    const Floats values = wiring_[id].floats();
    const std::size_t period = values.size() == 1 ? 1 : columns;
    if (values.size() > 1 && (wiring_[id].shape.back() != columns ||
                              !std::equal(values.begin() + columns, values.end(), values.begin())))
      return false;
    for (int i = 0; i < units_; ++i) sum.bias[i] += values[(first + i) % period];
    return true;
  }

  bool add_dense(GateSum& sum, const Node& dense, int first) const {
    const TensorId x = dense.inputs[0];
    const int channels = wiring_[dense.output()].shape.back();
    if (!std::get<op::Dense>(dense.operation).activation.is_none() ||
        channels != width(dense.output()))
      return false;
    sum.terms.push_back({wiring_.root(x), dense.inputs[1], first, 0});
    if (dense.inputs.size() < 3) return true;
    const Floats bias = wiring_[dense.inputs[2]].floats();
    for (int i = 0; i < units_; ++i) sum.bias[i] += bias[first + i];
    return true;
  }

  /// `budget` bounds the operators that are followed.
  bool add_columns(GateSum& sum, TensorId id, int first, int& budget) const {
    if (--budget < 0) return false;
    if (wiring_[id].data) return add_constant(sum, id, first, units_);
    if (const auto part = as_columns(id))
      return add_columns(sum, part->first, first + part->second, budget);
    if (const Node* const dense = wiring_.made_by<op::Dense>(id))
      return add_dense(sum, *dense, first);
    const std::vector<Pair> pairs = operands(id, Kind::kAdd);
    const auto add = [&](TensorId part) {
      return wiring_[part].data ? add_constant(sum, part, first, width(id))
                                : add_columns(sum, part, first, budget);
    };
    return !pairs.empty() && add(pairs[0].first) && add(pairs[0].second);
  }

  /// One product with two tensors side by side counts as two.
  void split_joined_term(GateSum& sum) const {
    const Node* const concat =
        sum.terms.size() == 1 ? wiring_.made_by<op::Concat>(sum.terms[0].values) : nullptr;
    if (concat == nullptr || concat->inputs.size() != 2) return;
    const Shape& shape = wiring_[concat->output()].shape;
    if (size_of(permuted(shape, axes_between(0, std::get<op::Concat>(concat->operation).axis))) !=
        rows_)
      return;
    const Term both = sum.terms[0];
    sum.terms = {
        {wiring_.root(concat->inputs[0]), both.weights, both.row, 0},
        {wiring_.root(concat->inputs[1]), both.weights, both.row, width(concat->inputs[0])}};
  }

  std::optional<GateSum> sum_of(TensorId id, int first = 0) const {
    GateSum sum = {{}, Floats(units_)};
    int budget = 16;
    if (!add_columns(sum, id, first, budget)) return {};
    split_joined_term(sum);
    return sum;
  }

  /// All gates of a cell have one function. It may come before they are split.
  bool set_gate(DecomposedCell& cell, int index, TensorId id) const {
    const auto [whole, first] = as_columns(id).value_or(std::pair(id, 0));
    const Node* const node = wiring_.made_by<op::Unary>(whole);
    if (node == nullptr) return false;
    const auto& gate = std::get<op::Unary>(node->operation);
    const op::Unary& other = cell.layer.gate;
    const bool is_first = index == (cell.layer.cell == Cell::kLstm ? 3 : 0);
    if (is_first ? gate.function != Function::kLogistic && gate.function != Function::kHardSigmoid
                 : gate.function != other.function || gate.a != other.a || gate.b != other.b)
      return false;
    cell.layer.gate = gate;
    cell.sums[index] = sum_of(node->inputs[0], first);
    return cell.sums[index].has_value();
  }

  bool learns(DecomposedCell& cell, TensorId product) const {
    for (const auto& [input, fresh] : operands(product, Kind::kMul)) {
      const std::optional<TensorId> candidate = under_tanh(fresh);
      cell.sums[2] = candidate ? sum_of(*candidate) : std::nullopt;
      if (cell.sums[2] && set_gate(cell, 0, input)) return true;
    }
    return false;
  }

  bool is_one_less(TensorId id, TensorId share) const {
    const std::vector<Pair> pairs = operands(id, Kind::kSub);
    if (pairs.empty() || pairs[0].second != share || !wiring_[pairs[0].first].data) return false;
    const Floats values = wiring_[pairs[0].first].floats();
    return values == Floats(values.size(), 1);
  }

  std::vector<Blend> blends() const {
    std::vector<Blend> found;
    for (const auto& [factor, value] : operands(hidden_, Kind::kMul)) {
      found.push_back({factor, value, {}});
      for (const auto& [one, share] : operands(factor, Kind::kSub)) {
        if (is_one_less(factor, share)) found.push_back({share, {}, value});
      }
    }
    for (const auto& [left, right] : operands(hidden_, Kind::kAdd)) {
      for (const auto& [share, first] : operands(left, Kind::kMul)) {
        for (const auto& [rest, second] : operands(right, Kind::kMul)) {
          if (is_one_less(rest, share)) found.push_back({share, first, second});
        }
        for (const auto& [from, to] : operands(first, Kind::kSub)) {
          const bool is_same =
              to == right || (wiring_[to].data && wiring_[to].data == wiring_[right].data);
          if (is_same) found.push_back({share, from, right});
        }
      }
    }
    return found;
  }

  /// n = a sum + r * a sum, or else one sum with a product of r * old h.
  bool set_candidate(DecomposedCell& cell, TensorId candidate) const {
    for (const auto& [own, scaled] : operands(candidate, Kind::kAdd)) {
      for (const auto& [reset, recalled] : operands(scaled, Kind::kMul)) {
        cell.sums[2] = sum_of(own);
        cell.sums[3] = sum_of(recalled);
        if (cell.sums[2] && cell.sums[3] && set_gate(cell, 1, reset)) return true;
      }
    }
    cell.sums[1].reset();
    cell.sums[3].reset();
    cell.sums[2] = sum_of(candidate);
    if (!cell.sums[2]) return false;
    for (Term& term : cell.sums[2].value().terms) {
      for (const auto& [reset, old] : operands(term.values, Kind::kMul)) {
        const bool is_old =
            cell.carried &&
            (old == *cell.carried ||
             (wiring_[old].data && wiring_[old].data == wiring_[*cell.carried].data));
        if (!is_old || !set_gate(cell, 1, reset)) continue;
        term.values = *cell.carried;
        cell.layer.cell = Cell::kGruResetBefore;
        return true;
      }
    }
    return true;
  }

  const Wiring& wiring_;
  TensorId hidden_;
  int units_;
  int rows_;
};

}  // namespace

std::vector<DecomposedCell> cells_ending_in(const Node& node, const Wiring& wiring) {
  std::vector<DecomposedCell> cells;
  const Tensor& hidden = wiring[node.output()];
  if (!is_one_of<op::Binary>(node.operation) || !hidden.is_float() || hidden.rank() == 0)
    return cells;
  const Matcher matcher(wiring, node.output());
  matcher.add_lstms(cells);
  matcher.add_grus(cells);
  return cells;
}

}  // namespace kilonet::compiler

// From the last step of a cell, the steps before it are followed for as long as they have its
// weights.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "passes/decomposed_cell.hpp"
#include "passes/passes.hpp"
#include "passes/recognise.hpp"
#include "passes/rewriter.hpp"

namespace kilonet::compiler {
namespace {

using Cell = op::Recurrent::Cell;

/// A cell whose terms are sorted into those of its input and those of its hidden state.
struct Step {
  DecomposedCell cell;
  TensorId input;
  /// None if it is 0, and the exporter has folded it away.
  std::optional<TensorId> old_hidden;
  /// For each sum. Empty where there is no such term.
  std::array<Floats, 4> input_weights = {};
  std::array<Floats, 4> hidden_weights = {};

  bool is_lstm() const { return cell.layer.cell == Cell::kLstm; }
  std::vector<TensorId> results() const {
    return {cell.hidden, is_lstm() ? cell.memory : cell.hidden};
  }
  int sums() const { return cell.layer.cell == Cell::kGruResetBefore ? 3 : 4; }
};

bool is_zero(const Floats& values) { return values == Floats(values.size()); }

class Finder {
 public:
  explicit Finder(const Graph& graph) : wiring_(graph) {}

  /// The steps of one layer, from the first. None if there is no further layer.
  std::vector<Step> find() const {
    std::set<TensorId> passed;
    for (auto node = wiring_.graph().nodes.rbegin(); node != wiring_.graph().nodes.rend(); ++node) {
      if (passed.count(wiring_.root(node->output())) != 0) continue;
      std::vector<Step> best;
      for (const Step& last : steps_giving(node->output())) {
        std::vector<Step> steps = is_whole(last) ? ending_with(last) : std::vector<Step>();
        if (steps.size() > best.size()) best = std::move(steps);
      }
      // A single step in a loop's body is better left to the loop.
      const bool is_worthwhile = best.size() > (node->source.round ? 1U : 0U);
      if (is_worthwhile && !feeds_itself(best)) return best;
      for (const Step& step : best) passed.insert(step.cell.hidden);
    }
    return {};
  }

 private:
  Floats block_of(const Term& term, const Step& step, bool negates) const {
    const Tensor& weights = wiring_[term.weights];
    const Tensor& hidden = wiring_[step.cell.hidden];
    const int units = hidden.shape.back();
    const int depth = wiring_[term.values].size() / (hidden.size() / units);
    Floats block;
    for (int row = term.row; row < term.row + units; ++row) {
      const std::size_t first = sizeof(float) * (row * weights.shape[1] + term.column);
      for (const float value : elements_of<float>(
               std::string_view(weights.data.value()).substr(first, sizeof(float) * depth)))
        block.push_back(negates ? -value : value);
    }
    return block;
  }

  /// False if a sum has a term of some other tensor, or two of one.
  bool sort_terms(Step& step) const {
    for (std::size_t i = 0; i < 4; ++i) {
      std::optional<GateSum>& sum = step.cell.sums[i];
      if (!sum) continue;
      for (const Term& term : sum->terms) {
        Floats& block = (term.values == step.input ? step.input_weights : step.hidden_weights)[i];
        if (!block.empty() || (term.values != step.input && term.values != step.old_hidden))
          return false;
        block = block_of(term, step, sum->is_negated);
      }
      for (float& bias : sum->bias) bias = sum->is_negated ? -bias : bias;
    }
    return true;
  }

  std::vector<Step> steps_giving(TensorId hidden) const {
    std::vector<Step> steps;
    const Node* const node = wiring_.made_by<op::Binary>(hidden);
    if (node == nullptr) return steps;
    for (const DecomposedCell& cell : cells_ending_in(*node, wiring_)) {
      const std::vector<Term>& terms = cell.sums[0].value().terms;
      for (std::size_t input = 0; input < terms.size() && terms.size() <= 2; ++input) {
        Step step = {cell, terms[input].values, {}};
        if (terms.size() == 2) step.old_hidden = terms[1 - input].values;
        const bool agrees =
            !step.old_hidden || (wiring_[*step.old_hidden].size() == wiring_[hidden].size() &&
                                 (step.is_lstm() || are_same(step.old_hidden, cell.carried)));
        if (agrees && sort_terms(step)) steps.push_back(std::move(step));
      }
    }
    return steps;
  }

  bool are_same(std::optional<TensorId> a, std::optional<TensorId> b) const {
    return a == b || (a && b && wiring_[*a].data && wiring_[*a].data == wiring_[*b].data);
  }

  /// Whether it has each product of its kind of cell, and no other.
  bool is_whole(const Step& step) const {
    const bool splits = step.cell.layer.cell == Cell::kGru;
    for (int i = 0; i < step.sums(); ++i) {
      if (step.input_weights[i].empty() != (splits && i == 3) ||
          step.hidden_weights[i].empty() != (splits && i == 2))
        return false;
    }
    return step.cell.carried &&
           wiring_[*step.cell.carried].size() == wiring_[step.cell.hidden].size();
  }

  /// Whether `step` is what the cell of `like` does, perhaps from a zero state.
  bool repeats(const Step& step, const Step& like) const {
    const op::Unary& gate = step.cell.layer.gate;
    const op::Unary& its = like.cell.layer.gate;
    if (step.is_lstm() != like.is_lstm() || gate.function != its.function || gate.a != its.a ||
        gate.b != its.b ||
        wiring_[step.cell.hidden].shape.back() != wiring_[like.cell.hidden].shape.back())
      return false;
    const std::optional<TensorId> carried = step.cell.carried;
    const bool starts_at_zero =
        !carried || (wiring_[*carried].data && is_zero(wiring_[*carried].floats()));
    if (step.old_hidden ? !is_whole(step) || step.cell.layer.cell != like.cell.layer.cell ||
                              step.hidden_weights != like.hidden_weights
                        : !starts_at_zero)
      return false;
    const bool reset_is_idle = !like.cell.sums[3] || is_zero(like.cell.sums[3].value().bias);
    for (int i = 0; i < 4; ++i) {
      const bool is_idle =
          !step.old_hidden && (step.is_lstm() ? i == 1 : i % 2 == 1 && reset_is_idle);
      if (!step.cell.sums[i] && (is_idle || !like.cell.sums[i])) continue;
      if (!step.cell.sums[i] || !like.cell.sums[i] ||
          step.input_weights[i] != like.input_weights[i] ||
          !are_near(step.cell.sums[i].value().bias, like.cell.sums[i].value().bias))
        return false;
    }
    return true;
  }

  /// Biases that were added in another order.
  static bool are_near(const Floats& a, const Floats& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](float x, float y) {
      return std::abs(x - y) <= 1e-6F * std::max(std::abs(x), 0.1F);
    });
  }

  std::optional<Step> before(const Step& step, const Step& like) const {
    if (!step.old_hidden) return {};
    for (Step& earlier : steps_giving(*step.old_hidden)) {
      const bool connects = !step.is_lstm() || earlier.cell.memory == step.cell.carried;
      if (!connects || !repeats(earlier, like)) continue;
      earlier.input_weights = earlier.hidden_weights = {};  // The last step holds them for all.
      return earlier;
    }
    return {};
  }

  std::vector<Step> ending_with(const Step& last) const {
    std::vector<Step> steps = {last};
    while (std::optional<Step> earlier = before(steps.back(), last))
      steps.push_back(*std::move(earlier));
    std::reverse(steps.begin(), steps.end());
    return steps;
  }

  /// A layer takes all its inputs before its first step.
  bool feeds_itself(const std::vector<Step>& steps) const {
    const std::vector<bool> follows = wiring_.following(steps.front().results());
    return std::any_of(steps.begin(), steps.end(),
                       [&](const Step& step) { return follows[step.input]; });
  }

  const Wiring wiring_;
};

Values add_layer(const std::vector<Step>& steps, Rewriter& rewriter, const Tensor& hidden) {
  Builder& builder = rewriter.builder();
  const Step& like = steps.back();
  const int units = hidden.shape.back();
  const int batch = hidden.size() / units;
  const int sums = like.cell.layer.gates() * units;
  Floats input_weights;
  Floats hidden_weights;
  Floats bias;
  for (int i = 0; i < like.sums(); ++i) {
    const Floats& own = like.cell.sums[i].value().bias;
    input_weights.insert(input_weights.end(), like.input_weights[i].begin(),
                         like.input_weights[i].end());
    hidden_weights.insert(hidden_weights.end(), like.hidden_weights[i].begin(),
                          like.hidden_weights[i].end());
    bias.insert(bias.end(), own.begin(), own.end());
  }
  // What is beyond the gates is the bias that a GRU's reset gate scales.
  Floats hidden_bias(sums);
  std::copy_backward(bias.begin() + sums, bias.end(), hidden_bias.end());
  bias.resize(sums);

  Values inputs;
  for (const Step& step : steps) inputs.push_back(reshape(rewriter[step.input], {batch, kOpen}));
  const Value x = transpose(stack(inputs, 0), {1, 0, 2});
  const Step& first = steps.front();
  const auto initial = [&](std::optional<TensorId> id) {
    return first.old_hidden ? reshape(rewriter[id.value()], {batch, units})
                            : builder.floats({batch, units}, Floats(hidden.size()));
  };
  inputs = {x,
            builder.floats({sums, x.dim(2)}, input_weights),
            builder.floats({sums}, bias),
            builder.floats({sums, units}, hidden_weights),
            builder.floats({sums}, hidden_bias),
            initial(first.old_hidden)};
  if (like.is_lstm()) inputs.push_back(initial(first.cell.carried));
  return builder.apply_all(like.cell.layer, inputs);
}

/// The layer comes after all that does not depend on its first step.
Graph with_layer(const Graph& graph, const std::vector<Step>& steps) {
  const Wiring wiring(graph);
  const Step& last = steps.back();
  std::map<TensorId, int> results;
  for (const Step& step : steps) results.emplace(step.cell.hidden, results.size());
  std::vector<TensorId> seeds = {steps.front().cell.hidden};
  if (last.is_lstm()) seeds.push_back(last.cell.memory);
  const std::vector<bool> follows = wiring.following(seeds);

  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes) {
    if (!follows[node.output()]) rewriter.keep(node);
  }
  SourceLayer source = wiring.writer(last.cell.hidden)->source;
  source.round.reset();
  rewriter.builder().begin(source);
  const Values outputs = add_layer(steps, rewriter, wiring[last.cell.hidden]);
  const Value by_time = transpose(outputs[0], {1, 0, 2});
  for (const auto& [id, time] : results) rewriter.define(id, take(by_time, 0, time));
  if (last.is_lstm()) rewriter.define(last.cell.memory, outputs[2]);
  for (const Node& node : graph.nodes) {
    const bool is_result =
        results.count(node.output()) != 0 || (last.is_lstm() && node.output() == last.cell.memory);
    if (follows[node.output()] && !is_result) rewriter.keep(node);
  }
  return rewriter.finish();
}

}  // namespace

Graph find_recurrent_layers(Graph graph) {
  // Each layer makes the graph again, which must not take the square of its size.
  const std::size_t most_layers = std::max<std::size_t>(200'000 / (graph.nodes.size() + 1), 12);
  for (std::size_t count = 0; count < most_layers; ++count) {
    const std::vector<Step> steps = Finder(graph).find();
    if (steps.empty()) break;
    graph = join_pieces(with_layer(graph, steps));
  }
  return graph;
}

}  // namespace kilonet::compiler

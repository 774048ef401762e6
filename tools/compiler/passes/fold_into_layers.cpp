#include <algorithm>
#include <map>
#include <optional>

#include "graph/biases.hpp"
#include "passes/passes.hpp"

namespace kilonet::compiler {
namespace {

/// gain * x + offset, for each index of the last axis.
struct Affine {
  TensorId x;
  Floats gains;
  Floats offsets;
  bool adds;
};

std::optional<Affine> affine_of(const Operands& operands) {
  using Kind = op::Binary::Kind;
  const auto* binary = std::get_if<op::Binary>(&operands.node.operation);
  if (binary == nullptr || !operands.output().is_float() || operands.output().rank() == 0)
    return {};
  const bool constant_first = operands.input(0).data.has_value();
  const Tensor& constant = operands.input(constant_first ? 0 : 1);
  const TensorId x = operands.node.inputs[constant_first ? 1 : 0];
  if (!constant.data || constant.size() != constant.shape.back() ||
      operands.graph.tensors[x].shape != operands.output().shape) {
    return {};
  }
  Floats values = constant.floats();
  values.resize(operands.output().shape.back(), values[0]);
  Affine affine = {x, {}, {}, binary->kind == Kind::kAdd || binary->kind == Kind::kSub};
  for (const float value : values) {
    float gain = NAN;
    float offset = 0;
    if (binary->kind == Kind::kMul) gain = value;
    if (binary->kind == Kind::kDiv && !constant_first) gain = 1 / value;
    if (affine.adds) {
      const bool subtracts = binary->kind == Kind::kSub;
      gain = subtracts && constant_first ? -1 : 1;
      offset = subtracts && !constant_first ? -value : value;
    }
    if (!std::isfinite(gain) || !std::isfinite(offset)) return {};
    affine.gains.push_back(gain);
    affine.offsets.push_back(offset);
  }
  return affine;
}

class Folder {
 public:
  explicit Folder(Graph& graph) : graph_(graph), readers_(graph.count_readers()) {
    for (Node& node : graph.nodes) writers_[node.output()] = &node;
  }

  void fold_into_previous(Node& node) {
    const auto* unary = std::get_if<op::Unary>(&node.operation);
    const bool clamps = unary != nullptr && unary->function == Function::kClamp &&
                        graph_.tensors[node.output()].is_float();
    const std::optional<Affine> affine = affine_of({graph_, node});
    if (!clamps && !affine) return;
    const TensorId x = clamps ? node.inputs[0] : affine->x;
    Node* const previous = sole_writer(x);
    Activation* const activation =
        previous == nullptr ? nullptr : activation_of(previous->operation);
    if (activation == nullptr || !activation->is_none()) return;
    if (affine) {
      if (!is_one_of<op::Dense, op::Conv, op::Depthwise>(previous->operation)) return;
      if (!graph_.is_trained(*previous)) {
        scale_outputs(*previous, *affine);
      } else if (!adopt_bias(*previous, node, *affine)) {
        return;
      }
    }
    *activation = clamps ? Activation{unary->a, unary->b} : *activation_of(node.operation);
    graph_.tensors[previous->output()].view = graph_.tensors[node.output()].view;
    absorb(*previous, node, x);
  }

  /// Returns whether it did.
  bool fold_previous_into(Node& node) {
    if (!is_one_of<op::Dense, op::Conv, op::Recurrent>(node.operation) || graph_.is_trained(node))
      return false;
    Node* const previous = sole_writer(node.inputs[0]);
    if (previous == nullptr) return false;
    const std::optional<Affine> affine = affine_of({graph_, *previous});
    if (!affine || !activation_of(previous->operation)->is_none()) return false;
    // Whether an offset folds depends on its value.
    if (affine->adds && graph_.updatable) return false;
    const SlidingWindow* const window = window_of(node.operation);
    const bool padded =
        window != nullptr && (window->rows.is_padded() || window->columns.is_padded());
    if (padded && affine->offsets != Floats(affine->offsets.size())) return false;
    if (!scale_inputs(node, *affine)) return false;
    absorb(node, *previous, affine->x);
    return true;
  }

 private:
  /// The node that computes `id` for one reader alone, behind any reshapes that keep the last axis.
  Node* sole_writer(const TensorId id) {
    for (TensorId at = id; writers_.count(at) != 0 && readers_[at] == 1;) {
      // The next search starts from here.
      Node* const writer = writers_[id] = writers_[at];
      if (!is_one_of<op::Reshape>(writer->operation)) return writer;
      const Operands operands = {graph_, *writer};
      if (with_rank(operands.input().shape, 1).back() !=
          with_rank(operands.output().shape, 1).back())
        break;
      at = writer->inputs[0];
    }
    return nullptr;
  }

  void absorb(Node& keeper, Node& folded, TensorId x) const {
    keeper.absorbed.insert(keeper.absorbed.end(), folded.absorbed.begin(), folded.absorbed.end());
    keeper.absorbed.push_back(folded.source);
    folded.operation = op::Reshape{graph_.tensors[x].shape};
    folded.inputs = {x};
  }

  /// A trained layer that has no bias of its own takes a plain sum's constant, as the file has it.
  bool adopt_bias(Node& layer, const Node& sum, const Affine& affine) {
    Tensor bias = graph_.tensors[sum.inputs[sum.inputs[0] == affine.x ? 1 : 0]];
    const bool has_bias =
        layer.inputs.size() > 2 && !is_added_bias(graph_.tensors[layer.inputs[2]]);
    if (has_bias || !bias.origin || !bias.origin->gains.empty() ||
        std::get<op::Binary>(sum.operation).kind != op::Binary::Kind::kAdd ||
        bias.size() != static_cast<int>(affine.offsets.size()))
      return false;
    bias.shape = {bias.size()};
    layer.inputs.resize(3);
    layer.inputs[2] = graph_.add(bias);
    return true;
  }

  Floats bias_of(const Node& node, std::size_t channels) const {
    return node.inputs.size() > 2 ? graph_.tensors[node.inputs[2]].floats() : Floats(channels);
  }

  /// As new tensors, since other layers may share the old ones. The rounds of a loop share the new.
  void set_weights(Node& node, const Floats& weights, const Floats& bias) {
    const TensorId old = node.inputs[1];
    Tensor tensor = graph_.tensors[old];
    node.inputs.resize(std::max<std::size_t>(node.inputs.size(), 3));
    tensor.set_floats(weights);
    if (scaled_.count(old) == 0 || graph_.tensors[scaled_[old]].data != tensor.data)
      scaled_[old] = graph_.add(tensor);
    node.inputs[1] = scaled_[old];
    tensor.shape = {static_cast<int>(bias.size())};
    tensor.set_floats(bias);
    node.inputs[2] = graph_.add(tensor);
  }

  void scale_outputs(Node& node, const Affine& affine) {
    const std::size_t channels = affine.gains.size();
    Floats weights = graph_.tensors[node.inputs[1]].floats();
    Floats bias = bias_of(node, channels);
    const std::size_t run =
        is_one_of<op::Depthwise>(node.operation) ? 1 : weights.size() / channels;
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= affine.gains[i / run % channels];
    for (std::size_t i = 0; i < channels; ++i)
      bias[i] = affine.gains[i] * bias[i] + affine.offsets[i];
    set_weights(node, weights, bias);
  }

  /// A large offset stays apart, since in the bias it would cancel against the sum and cost digits.
  bool scale_inputs(Node& node, const Affine& affine) {
    constexpr float kLargestOffset = 8;
    constexpr float kLargestTerm = 8;
    Floats weights = graph_.tensors[node.inputs[1]].floats();
    Floats bias = bias_of(node, graph_.tensors[node.inputs[1]].shape[0]);
    const std::size_t depth = weights.size() / bias.size();
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::size_t channel = i % affine.gains.size();
      const float term = weights[i] * affine.offsets[channel];
      if (std::abs(affine.offsets[channel]) > kLargestOffset || std::abs(term) > kLargestTerm)
        return false;
      bias[i / depth] += term;
      weights[i] *= affine.gains[channel];
    }
    set_weights(node, weights, bias);
    return true;
  }

  Graph& graph_;
  std::vector<int> readers_;
  std::map<TensorId, Node*> writers_;
  /// The latest weights that were made from each tensor.
  std::map<TensorId, TensorId> scaled_;
};

}  // namespace

Graph fold_into_layers(Graph graph) {
  Folder folder(graph);
  for (Node& node : graph.nodes) {
    folder.fold_into_previous(node);
    while (folder.fold_previous_into(node)) {
    }
  }
  return graph;
}

}  // namespace kilonet::compiler

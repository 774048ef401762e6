// The graph is made again. Each old tensor is known as a new one and a pending Transpose, which is
// materialised only for a node that cannot work on the new tensor as it lies.
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "builder/moves.hpp"
#include "graph/traits.hpp"
#include "passes/passes.hpp"
#include "passes/source_views.hpp"

namespace kilonet::compiler {
namespace {

/// transpose(stored, order), and then perhaps a Reshape that cannot come first, as in a Flatten.
struct PendingTranspose {
  Value stored;
  Axes order;
  std::optional<Shape> flattened = {};

  static PendingTranspose none(Value value) { return {value, axes_between(0, value->rank())}; }

  Walk walk() const { return walk_of(op::Transpose{order}, stored->shape); }
  bool moves() const { return !walk().is_one_run(); }
};

/// The Reshape comes first if each new axis is evenly spaced in the stored tensor.
PendingTranspose reshaped(const PendingTranspose& x, const Shape& shape) {
  Walk walk = x.walk().joined();
  std::vector<int> strides(shape.size(), x.stored->size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (walk.shape.back() % shape[axis] != 0) return {x.stored, x.order, shape};
    strides[axis] = walk.strides.back();
    walk.strides.back() *= shape[axis];
    if ((walk.shape.back() /= shape[axis]) == 1) {
      walk.shape.pop_back();
      walk.strides.pop_back();
    }
  }
  Axes as_stored = axes_between(0, static_cast<int>(shape.size()));
  std::stable_sort(as_stored.begin(), as_stored.end(),
                   [&](int a, int b) { return strides[a] > strides[b]; });
  const PendingTranspose result = {reshape(x.stored, permuted(shape, as_stored)),
                                   inverse(as_stored)};
  return result.moves() ? result : PendingTranspose::none(reshape(x.stored, shape));
}

/// The operation on operands whose pending Transpose has `order`, if it has such a form.
std::optional<Operation> with_permuted_axes(Operation operation, const Axes& order) {
  const Axes back = inverse(order);
  if (auto* reduce = std::get_if<op::Reduce>(&operation)) {
    reduce->axes = permuted(order, reduce->axes);
  } else if (auto* pad = std::get_if<op::Pad>(&operation)) {
    *pad = {permuted(pad->before, back), permuted(pad->after, back), pad->value};
  } else if (auto* slice = std::get_if<op::Slice>(&operation)) {
    slice->spans = permuted(slice->spans, back);
  } else if (auto* gather = std::get_if<op::Gather>(&operation)) {
    gather->axis = order[gather->axis];
  } else if (auto* concat = std::get_if<op::Concat>(&operation)) {
    concat->axis = order[concat->axis];
  } else if (traits_of(operation).reach == Traits::kLastAxis) {
    if (order.back() + 1 != static_cast<int>(order.size())) return {};
  } else if (!is_elementwise(operation)) {
    return {};
  }
  return operation;
}

class TransposeSinker {
 public:
  explicit TransposeSinker(const Graph& old)
      : old_(old), builder_(old), writers_(old.tensors.size()) {
    for (const Node& node : old.nodes) {
      for (const TensorId id : node.outputs) writers_[id] = &node;
    }
  }

  Graph rebuild() {
    for (const Node& node : old_.nodes) {
      builder_.begin(node.source, node.absorbed);
      builder_.produce(old_.tensors[node.output()]);
      const TensorId first_new = builder_.graph().tensors.size();
      add(node);
      if (is_one_of<op::Reshape, op::Transpose>(node.operation)) continue;
      for (const TensorId id : node.outputs) {
        const PendingTranspose x = pending(id);
        if (x.stored.id() >= first_new)
          views_[x.stored.id()] = seen_through(old_.tensors[id].view, x.walk());
      }
    }
    for (const TensorId id : old_.outputs) add_output(id);
    for (const State& state : old_.states)
      builder_.leave_state({builder_, state.before}, materialised(state.after));
    Graph graph = builder_.finish();
    for (const auto& [id, view] : views_) graph.tensors[id].view = view;
    return graph;
  }

 private:
  /// A Transpose that is still pending at an output belongs to the layer that gives the output.
  /// That comes before the Reshape which names it.
  void add_output(TensorId id) {
    const PendingTranspose x = pending(id);
    const Node* const naming = writers_[id];
    const Node* const giver = naming == nullptr ? nullptr : writers_[naming->inputs[0]];
    if (giver != nullptr && x.moves() && transposes_.count({x.stored.id(), x.order}) == 0) {
      builder_.begin(giver->source);
      views_[transposed(x.stored, x.order).id()] =
          plain_view(giver->source, old_.tensors[id].shape);
    }
    builder_.add_output(materialised(id), old_.tensors[id].name, old_.tensors[id].alias);
  }

  PendingTranspose pending(TensorId id) {
    const auto known = known_.find(id);
    return known == known_.end() ? PendingTranspose::none({builder_, id}) : known->second;
  }

  Value transposed(Value x, const Axes& order) {
    const auto known = transposes_.find({x.id(), order});
    if (known != transposes_.end()) return known->second;
    return transposes_.emplace(std::pair(x.id(), order), transpose(x, order)).first->second;
  }

  Value materialised(TensorId id) {
    const PendingTranspose x = pending(id);
    return reshape(transposed(x.stored, x.order), old_.tensors[id].shape);
  }

  /// The old tensor as a value whose pending Transpose has `order`.
  Value in_order(TensorId id, const Axes& order) {
    const PendingTranspose x = unflattened(id);
    return transposed(x.stored, permuted(x.order, inverse(order)));
  }

  PendingTranspose unflattened(TensorId id) {
    return pending(id).flattened ? PendingTranspose::none(materialised(id)) : pending(id);
  }

  void add(const Node& node) {
    if (const std::optional<PendingTranspose> result = keeping_pending(node)) {
      known_.emplace(node.output(), *result);
      return;
    }
    Values inputs;
    for (const TensorId id : node.inputs) inputs.push_back(materialised(id));
    const Values results = builder_.apply_all(node.operation, inputs);
    for (std::size_t i = 0; i < results.size(); ++i)
      known_.emplace(node.outputs[i], PendingTranspose::none(results[i]));
  }

  std::optional<PendingTranspose> keeping_pending(const Node& node) {
    const Tensor& output = old_.tensors[node.output()];
    PendingTranspose x = pending(node.inputs[0]);
    if (is_one_of<op::Reshape>(node.operation)) {
      x.stored = builder_.reinterpret(x.stored, output.scaling);
      return reshaped(x, output.shape);
    }
    if (const auto* transpose = std::get_if<op::Transpose>(&node.operation)) {
      x = unflattened(node.inputs[0]);
      return PendingTranspose{x.stored, permuted(x.order, transpose->order)};
    }
    if (is_one_of<op::Unary>(node.operation)) {
      x.stored = builder_.apply(node.operation, {x.stored});
      return x;
    }
    if (is_one_of<op::Dense>(node.operation) && x.flattened && !old_.is_trained(node) &&
        x.flattened->back() == x.stored->size()) {
      Values inputs = {reshape(x.stored, *x.flattened),
                       gather(materialised(node.inputs[1]), 1, inverse(x.walk().offsets()))};
      if (node.inputs.size() > 2) inputs.push_back(materialised(node.inputs[2]));
      return PendingTranspose::none(builder_.apply(node.operation, inputs));
    }
    return in_pending_order(node);
  }

  /// Takes the order of the largest operand with a pending Transpose, unless a larger one has none.
  std::optional<PendingTranspose> in_pending_order(const Node& node) {
    const std::size_t count =
        is_one_of<op::Binary, op::Concat>(node.operation) ? node.inputs.size() : 1;
    const auto weight = [&](TensorId id) {
      const PendingTranspose x = pending(id);
      return x.stored->data ? 0 : 2 * x.stored->size() + (x.moves() ? 1 : 0);
    };
    const PendingTranspose leader = pending(*std::max_element(
        node.inputs.begin(), node.inputs.begin() + static_cast<std::ptrdiff_t>(count),
        [&](TensorId a, TensorId b) { return weight(a) < weight(b); }));
    if (leader.flattened || !leader.moves()) return {};
    const std::optional<Operation> operation = with_permuted_axes(node.operation, leader.order);
    if (!operation) return {};
    Values inputs;
    for (const TensorId id : node.inputs) {
      inputs.push_back(inputs.size() < count ? in_order(id, leader.order) : materialised(id));
    }
    return PendingTranspose{builder_.apply(*operation, inputs), leader.order};
  }

  const Graph& old_;
  Builder builder_;
  /// By the old tensor.
  std::vector<const Node*> writers_;
  std::map<TensorId, PendingTranspose> known_;
  std::map<std::pair<TensorId, Axes>, Value> transposes_;
  /// Of the new tensors.
  std::map<TensorId, std::optional<SourceView>> views_;
};

}  // namespace

Graph sink_transposes(Graph graph) {
  graph = TransposeSinker(graph).rebuild();
  return graph;
}

}  // namespace kilonet::compiler

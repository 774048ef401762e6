#include "passes/rings.hpp"

#include <utility>

namespace kilonet::compiler {

TensorId add_ring(Graph& graph, const SourceLayer& reader, TensorId id, int axis,
                  const RingWindow& window) {
  const Tensor step = graph.tensors[id];
  const auto declare = [&](Tensor like, Shape shape, Cadence cadence) {
    like.shape = std::move(shape);
    like.view.reset();
    like.cadence = cadence;
    return graph.add(std::move(like));
  };
  const auto add_state = [&](const Tensor& like, const Shape& shape) {
    const TensorId before = declare(like, shape, {});
    return graph.states.emplace_back(State{before, declare(like, shape, step.cadence),
                                           graph.add(graph.tensors[before].zeros())});
  };
  const State ring = add_state(step, {window.length, step.size()});
  const State head = add_state({step.name, ElementType::kInt32, {}, {{1}}, {}}, {1});
  graph.nodes.push_back(
      {reader, {}, op::RingPush{}, {ring.before, head.before, id}, {ring.after, head.after}});

  std::vector<TensorId> latest = {ring.after, head.after};
  const auto apply = [&](Operation operation, const Shape& shape) {
    graph.nodes.push_back(
        {reader, {}, std::move(operation), latest, {declare(step, shape, window.cadence)}});
    latest = graph.nodes.back().outputs;
  };
  apply(op::RingRead{window.stride, window.steps}, {window.steps, step.size()});
  const int inner = strides_of(step.shape)[axis];
  if (const int outer = step.size() / inner; outer > 1 && window.steps > 1) {
    apply(op::Reshape{{window.steps, outer, inner}}, {window.steps, outer, inner});
    apply(op::Transpose{{1, 0, 2}}, {outer, window.steps, inner});
  }
  Shape shape = step.shape;
  shape[axis] = window.steps;
  apply(op::Reshape{shape}, shape);
  return latest[0];
}

}  // namespace kilonet::compiler

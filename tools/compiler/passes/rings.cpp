#include "passes/rings.hpp"

#include <utility>

namespace kilonet::compiler {

TensorId add_ring(Graph& graph, const SourceLayer& reader, TensorId id, int axis,
                  const Look& look) {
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
  const State ring = add_state(step, {look.length, step.size()});
  const State head = add_state({step.name, ElementType::kInt32, {}, {{1}}, {}}, {1});
  graph.nodes.push_back(
      {reader, {}, op::RingPush{}, {ring.before, head.before, id}, {ring.after, head.after}});

  std::vector<TensorId> latest = {ring.after, head.after};
  const auto apply = [&](Operation operation, const Shape& shape) {
    graph.nodes.push_back(
        {reader, {}, std::move(operation), latest, {declare(step, shape, look.cadence)}});
    latest = graph.nodes.back().outputs;
  };
  apply(op::RingRead{look.stride, look.steps}, {look.steps, step.size()});
  const int inner = strides_of(step.shape)[axis];
  if (const int outer = step.size() / inner; outer > 1 && look.steps > 1) {
    apply(op::Reshape{{look.steps, outer, inner}}, {look.steps, outer, inner});
    apply(op::Transpose{{1, 0, 2}}, {outer, look.steps, inner});
  }
  Shape shape = step.shape;
  shape[axis] = look.steps;
  apply(op::Reshape{shape}, shape);
  return latest[0];
}

}  // namespace kilonet::compiler

#include "passes/rewriter.hpp"

#include "passes/passes.hpp"
#include "passes/wiring.hpp"

namespace kilonet::compiler {

Value Rewriter::operator[](TensorId id) {
  const auto known = known_.find(id);
  return known == known_.end() ? Value(builder_, id) : known->second;
}

void Rewriter::stand_in_for(const Node& node) {
  builder_.begin(node.source, node.absorbed);
  builder_.produce(old_.tensors[node.output()]);
}

void Rewriter::keep(const Node& node) {
  stand_in_for(node);
  Values inputs;
  for (const TensorId id : node.inputs) inputs.push_back((*this)[id]);
  const Values results = builder_.apply_all(node.operation, inputs);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) define(node.outputs[i], results[i]);
}

void Rewriter::define(TensorId id, Value value) {
  const Tensor& old = old_.tensors[id];
  known_.insert_or_assign(id, builder_.reinterpret(reshape(value, old.shape), old.scaling));
}

Graph Rewriter::finish() {
  const Wiring wiring(old_);
  for (const TensorId id : old_.outputs) {
    if (const Node* const naming = wiring.writer(id)) builder_.begin(naming->source);
    builder_.add_output((*this)[id], old_.tensors[id].name, old_.tensors[id].alias);
  }
  for (const State& state : old_.states)
    builder_.leave_state({builder_, state.before}, (*this)[state.after]);
  return remove_dead_nodes(builder_.finish());
}

}  // namespace kilonet::compiler

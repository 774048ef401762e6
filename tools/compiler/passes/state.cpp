#include "passes/state.hpp"

#include <algorithm>
#include <set>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

TensorId find_port(const Graph& graph, const std::vector<TensorId>& ports, const std::string& name,
                   const char* kind) {
  std::string names;
  for (const TensorId id : ports) {
    if (graph.tensors[id].name == name) return id;
    names += (names.empty() ? "" : ", ") + literal(graph.tensors[id].name);
  }
  for (const TensorId id : ports) {
    if (graph.tensors[id].is_named(name)) return id;
  }
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (std::to_string(i) == name) return ports[i];
  }
  refuse("there is no {} {}; name one of {}, or give its index", kind, literal(name), names);
}

State state_of(Graph& graph, const std::string& pair) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string::npos) refuse("write it as OUTPUT=INPUT");
  TensorId after = find_port(graph, graph.outputs, pair.substr(0, equals), "output");
  const TensorId before = find_port(graph, graph.inputs, pair.substr(equals + 1), "input");
  const Tensor& input = graph.tensors[before];
  const Tensor& output = graph.tensors[after];
  if (input.type != output.type || input.size() != output.size()) {
    refuse("the output is {} {}, but the input {} {}; pair two that are alike",
           name_of(output.type), to_string(output.shape), name_of(input.type),
           to_string(input.shape));
  }
  return {before, after, graph.add(input.zeros())};
}

/// Lets a state's next value take the scale that the model reads it with.
void match_scale(Graph& graph, State& state) {
  Tensor converted = graph.tensors[state.before];
  const Tensor& output = graph.tensors[state.after];
  if (converted.has_format_of(output) && (output.is_float() || !graph.updatable)) return;
  converted.shape = output.shape;
  const SourceLayer source = {graph.nodes.empty() ? 0 : graph.nodes.back().source.index, "--state",
                              output.name};
  graph.nodes.push_back(
      {source, {}, op::Unary{Function::kIdentity}, {state.after}, {graph.add(converted)}});
  state.after = graph.nodes.back().output();
}

}  // namespace

bool has_deliberate_state(const Graph& graph) {
  std::size_t unavoidable = 0;
  for (const Node& node : graph.nodes) {
    const auto* layer = std::get_if<op::Recurrent>(&node.operation);
    if (layer != nullptr && node.source.kind == "UNIDIRECTIONAL_SEQUENCE_LSTM")
      unavoidable += layer->states();
  }
  return graph.states.size() > unavoidable;
}

Graph without_state(Graph graph) {
  for (const State& state : graph.states)
    graph.tensors[state.before] = graph.tensors[state.initial];
  graph.states.clear();
  return graph;
}

Graph with_ports_as_state(Graph graph, const std::vector<std::string>& pairs) {
  std::set<TensorId> taken;
  for (const std::string& pair : pairs) {
    concerning("--state " + literal(pair), [&] {
      State state = state_of(graph, pair);
      if (!taken.insert(state.before).second) refuse("that input is already a state; name it once");
      taken.insert(state.after);
      match_scale(graph, state);
      graph.states.push_back(state);
    });
  }
  for (std::vector<TensorId>* ports : {&graph.inputs, &graph.outputs}) {
    const auto is_taken = [&](TensorId id) { return taken.count(id) != 0; };
    ports->erase(std::remove_if(ports->begin(), ports->end(), is_taken), ports->end());
    if (ports->empty()) refuse("--state leaves the model no input or no output; keep one of each");
  }
  return graph;
}

}  // namespace kilonet::compiler

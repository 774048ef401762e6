#include "quantise/own_scales.hpp"

#include "evaluate/evaluate.hpp"
#include "quantise/input_scales.hpp"
#include "quantise/output_scales.hpp"

namespace kilonet::compiler {
namespace {

/// How many times finer some element's steps must get.
constexpr double kLeastGain = 3;

/// Returns the sets of inputs that share a tensor.
DisjointSets give_own_scales(Graph& graph, const std::set<std::size_t>& ports, PortValues& values) {
  const auto first_output = ports.lower_bound(graph.inputs.size());
  for (auto port = first_output; port != ports.end(); ++port)
    give_output_own_scales(graph, *port - graph.inputs.size(), values);
  return give_inputs_own_scales(graph, {ports.begin(), first_output}, values);
}

std::set<std::size_t> ports_that_gain(Graph graph, const std::set<std::size_t>& ports,
                                      PortValues values, Numbers numbers) {
  const DisjointSets sharers = give_own_scales(graph, ports, values);
  const auto group_of = [&](std::size_t port) {
    return port < graph.inputs.size() ? sharers.group_of(port) : port;
  };
  std::map<std::size_t, Interval> shared;
  for (const std::size_t port : ports) shared[group_of(port)].join(values.real_range(port));
  std::set<std::size_t> groups;
  for (const std::size_t port : ports) {
    if (shared[group_of(port)].width_in(numbers) > kLeastGain * values.finest_width(port, numbers))
      groups.insert(group_of(port));
  }
  std::set<std::size_t> gaining;
  for (const std::size_t port : ports) {
    if (groups.count(group_of(port)) != 0) gaining.insert(port);
  }
  return gaining;
}

}  // namespace

Graph with_own_scales(Graph graph, const Samples& samples, Numbers numbers,
                      const OwnScalesChoice& choice) {
  if (choice.ports.empty()) return graph;
  PortValues values(graph, samples);
  const std::set<std::size_t> ports =
      choice.is_settled ? choice.ports : ports_that_gain(graph, choice.ports, values, numbers);
  give_own_scales(graph, ports, values);
  for (const std::size_t port : ports) graph.own_scales[port] = values.scales_of(port);
  return graph;
}

void make_float_ports_real(Assignment& assigned) {
  using Kind = op::Binary::Kind;
  Graph& graph = assigned.graph;
  const auto add_like = [&](TensorId id) {
    Tensor tensor = graph.tensors[id];
    tensor.view.reset();
    const TensorId added = graph.add(std::move(tensor));
    assigned.numbers[added] = Numbers::kFloat;
    return added;
  };
  for (const auto& entry : ScalesByPort(graph.own_scales)) {
    const bool is_input = entry.first < graph.inputs.size();
    TensorId& port = port_of(graph, entry.first);
    if (assigned.numbers.at(port) != Numbers::kFloat) continue;
    const OwnScales& scales = entry.second;
    const auto touches_port = [&](const Node& node) {
      const std::vector<TensorId>& ids = is_input ? node.inputs : node.outputs;
      return std::count(ids.begin(), ids.end(), port) != 0;
    };
    const auto neighbour = std::find_if(graph.nodes.begin(), graph.nodes.end(), touches_port);
    const auto node = [&](Kind kind, TensorId from, const Floats& values, TensorId to) -> Node {
      Tensor constant = {graph.tensors[port].name, ElementType::kFloat32, scales.shape, {}, {}};
      constant.set_floats(values);
      return {neighbour->source, {}, op::Binary{kind}, {from, graph.add(constant)}, {to}};
    };
    const TensorId middle = add_like(port);
    const TensorId real = add_like(port);
    if (is_input) {
      graph.nodes.insert(neighbour, {node(Kind::kSub, real, scales.offsets, middle),
                                     node(Kind::kDiv, middle, scales.gains, port)});
    } else {
      graph.nodes.insert(neighbour + 1, {node(Kind::kMul, port, scales.gains, middle),
                                         node(Kind::kAdd, middle, scales.offsets, real)});
    }
    port = real;
    graph.own_scales.erase(entry.first);
  }
}

}  // namespace kilonet::compiler

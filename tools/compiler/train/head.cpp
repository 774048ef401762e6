#include "train/head.hpp"

#include <algorithm>

#include "kernels/table.hpp"
#include "kilonet/train/checkpoint_format.hpp"
#include "support/refusal.hpp"
#include "train/cut.hpp"
#include "train/tape.hpp"

namespace kilonet::compiler {
namespace {

/// Gives the features their places, and an integer one a node that makes it real.
std::vector<Port> take_features(Tape& tape, const std::vector<Port>& features, int& bytes) {
  Graph& graph = tape.graph();
  std::vector<Port> ports;
  for (const Port& feature : features) {
    TensorId id = graph.inputs[ports.size()];
    if (!feature.tensor.is_float()) {
      const TensorId raw = graph.add(feature.tensor);
      const SourceLayer source = {graph.nodes.front().source.index, "features",
                                  feature.tensor.name};
      graph.nodes.insert(graph.nodes.begin(),
                         {source, {}, op::Unary{Function::kIdentity}, {raw}, {id}});
      id = raw;
    }
    ports.push_back({feature.tensor, {Area::kPorts, bytes}});
    tape.put_at(id, ports.back().place);
    bytes += 4 * detail::divide_up(feature.tensor.bytes(), 4);
  }
  return ports;
}

Backward record(Tape& tape, const Node& node) {
  tape.begin(node);
  const auto recorder = is_weighted(node.operation)                ? record_weighted
                        : is_one_of<op::Recurrent>(node.operation) ? record_gru
                                                                   : record_weightless;
  Backward backward = concerning(describe(node.source), [&] { return recorder(tape, node); });
  if (std::any_of(node.inputs.begin(), node.inputs.end(),
                  [&](TensorId id) { return tape.needs_gradient(id); }))
    tape.mark_for_gradient(node.output());
  return backward;
}

/// A layer of the file may have become several nodes.
std::vector<HeadLayer> layers_in(const Graph& graph, const Parameters& parameters) {
  std::map<int, HeadLayer> by_index;
  for (const Node& node : graph.nodes) {
    HeadLayer& layer = by_index[node.source.index];
    layer.source = node.source;
    layer.output = graph.tensors[node.output()];
    if (has_weights(node.operation)) layer.macs += lower({graph, node}, {}).macs;
  }
  for (const Parameter& parameter : parameters.all())
    by_index[parameter.layer.index].trained_values += parameter.tensor.size();
  std::vector<HeadLayer> layers;
  layers.reserve(by_index.size());
  for (const auto& entry : by_index) layers.push_back(entry.second);
  return layers;
}

}  // namespace

OutputKind output_kind(const Graph& head) {
  const Node& last = last_layer(head);
  const int classes = with_rank(head.tensors[head.outputs[0]].shape, 1).back();
  const auto* unary = std::get_if<op::Unary>(&last.operation);
  train::Ending ending = train::Ending::kOther;
  if (unary != nullptr && unary->function == Function::kLogistic) ending = train::Ending::kLogistic;
  if (is_one_of<op::Softmax>(last.operation) && head.tensors[last.output()].shape.back() == classes)
    ending = train::Ending::kSoftmax;
  return {ending, is_weighted(last.operation) && activation_of(last.operation)->is_none(), classes};
}

Head schedule_head(Graph graph, Parameters parameters, const std::vector<Port>& features,
                   const ScheduleOptions& options) {
  Head head = {{}, {}, {}, {}, {}, output_kind(graph).ending, std::move(parameters), {}};
  Tape tape(std::move(graph), head.parameters, options);
  const Slot initial = tape.constant(head.parameters.initial_values());
  head.forward.inputs = take_features(tape, features, head.forward.bytes.ports);
  const std::vector<Node>& nodes = tape.graph().nodes;
  std::vector<Backward> passes;
  passes.reserve(nodes.size());
  for (const Node& node : nodes) passes.push_back(record(tape, node));

  // The trainer itself goes back through an ending.
  const TensorId output = tape.graph().outputs[0];
  const bool has_ending = head.ending != train::Ending::kOther;
  const TensorId logits = has_ending ? last_layer(tape.graph()).inputs[0] : output;
  const Slot gradient = tape.allocate(tape.graph().tensors[output].size());
  tape.turn({tape.values(output), tape.values(logits), gradient});
  tape.hand_over(gradient, logits);
  for (std::size_t i = nodes.size(); i-- > 0;) {
    if (!tape.has_gradient(nodes[i].output())) continue;
    tape.begin(nodes[i]);
    concerning(describe(nodes[i].source), passes[i]);
  }

  tape.finish(head);
  head.layers = layers_in(tape.graph(), head.parameters);
  head.forward.outputs = {{tape.graph().tensors[output], tape.place_of(tape.values(output))}};
  head.forward.bytes.state = 8 * head.parameters.value_count();
  head.logits = tape.place_of(tape.values(logits));
  head.gradient = tape.place_of(gradient);
  head.initial = initial.place;
  return head;
}

TrainerRam trainer_ram(const Program& body) {
  const Head& head = *body.head;
  const std::int64_t weights = 4 * std::int64_t{head.parameters.value_count()};
  TrainerRam ram = {std::max(body.bytes.scratch, head.forward.bytes.scratch),
                    weights,
                    weights,
                    static_cast<int>(head.options.optimiser) * weights,
                    head.forward.bytes.ports,
                    0};
  // A flag for each tensor, and one more.
  const auto small = static_cast<std::int64_t>(sizeof(detail::TrainCounts) + sizeof(TrainOptions) +
                                               head.parameters.all().size() + 1);
  ram.total = ram.scratch + body.bytes.state + body.bytes.ports + 2 * weights + ram.optimiser +
              ram.features + small;
  ram.total = detail::divide_up<std::int64_t>(ram.total, kScratchAlignment) * kScratchAlignment;
  return ram;
}

std::int64_t storage_bytes(const Head& head) {
  return 2 *
         static_cast<std::int64_t>(detail::slot_bytes(
             head.parameters.all().size(), head.parameters.value_count(), head.options.optimiser));
}

}  // namespace kilonet::compiler

#include "schedule/sequence.hpp"

#include <algorithm>
#include <utility>

#include "schedule/lower.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

int Lowered::lead(std::size_t output, std::size_t input, const Graph& graph) const {
  if (output == 0 && input < layer.leads.size()) return layer.leads[input];
  return output > 0 && output == input ? 0 : graph.tensors[node.outputs[output]].bytes();
}

Sequence::Sequence(Graph graph, const ScheduleOptions& options)
    : graph_(std::move(graph)), outputs_(graph_.outputs) {
  LayerRefusals refusals;
  for (const Node& node : graph_.nodes) {
    const bool plain = options.plain_layers.count(node.source.index) != 0;
    refusals.attempt(describe(node.source),
                     [&] { add(node, plain ? Target::kPortable : options.target); });
  }
  refusals.throw_if_any();

  if (!graph_.states.empty()) ends_[Area::kState] = detail::kRunCountBytes;
  for (const State& state : graph_.states)
    homes_[state.before] = reserve(Area::kState, state.before);
  for (const TensorId id : graph_.inputs) {
    if (options.keep_io) homes_[id] = reserve(Area::kPorts, id);
  }
  // What is read after the last step must not lie where a state's next value goes.
  const auto settle = [&](TensorId& id) {
    const TensorId whole = part_of(id).whole;
    if (graph_.tensors[whole].data || homes_.count(whole) != 0) id = append_copy(id);
  };
  for (TensorId& id : outputs_) settle(id);
  for (State& state : graph_.states) settle(state.after);
  place_states();
  place_outputs(options.keep_io);
}

Part Sequence::part_of(TensorId id) const {
  const auto part = parts_.find(id);
  return part == parts_.end() ? Part{id} : part->second;
}

int Sequence::bytes_of(Area area) const {
  const std::int64_t end = ends_.count(area) == 0 ? 0 : ends_.at(area);
  return detail::divide_up(to_int(end), kScratchAlignment) * kScratchAlignment;
}

/// A Reshape, or a Slice in one piece, is only a place.
void Sequence::add(const Node& node, Target target) {
  const Tensor& input = graph_.tensors[node.inputs[0]];
  const auto* slice = std::get_if<op::Slice>(&node.operation);
  const Walk walk = slice == nullptr ? Walk() : walk_of(*slice, input.shape);
  if (is_one_of<op::Reshape>(node.operation) ||
      (slice != nullptr && walk.is_one_run() && !input.data)) {
    const Part part = part_of(node.inputs[0]);
    parts_[node.output()] = {part.whole, part.offset + walk.start * compiler::bytes_of(input.type)};
  } else {
    steps_.push_back({node, lower({graph_, node}, target)});
  }
}

Place Sequence::reserve(Area area, TensorId id) {
  const int offset = to_int(ends_[area]);
  ends_[area] += 4 * detail::divide_up(graph_.tensors[id].bytes(), 4);
  return {area, offset};
}

/// The source is one value to repeat, or has the size of `shape`.
Lowered Sequence::copy_of(TensorId id, const Shape& shape) {
  Tensor copy = graph_.tensors[id];
  const Walk walk = {{size_of(shape)}, {copy.size() == 1 ? 0 : 1}};
  copy.shape = shape;
  copy.data.reset();
  const int index = steps_.empty() ? 0 : steps_.back().node.source.index;
  const Node node = {{index, "copy", copy.name}, {}, op::Reshape{shape}, {id}, {graph_.add(copy)}};
  return {node, copy_layer({graph_, node}, walk)};
}

TensorId Sequence::append_copy(TensorId id) {
  steps_.push_back(copy_of(id, graph_.tensors[id].shape));
  return steps_.back().node.output();
}

/// Whether the step that computes a tensor can write it anywhere.
bool Sequence::can_move(TensorId id) const {
  const TensorId whole = part_of(id).whole;
  return homes_.count(whole) == 0 && graph_.tensors[whole].size() == graph_.tensors[id].size() &&
         std::count(graph_.inputs.begin(), graph_.inputs.end(), whole) == 0;
}

/// Whether a state's next value can be computed in its place: no step reads the old one afterwards.
bool Sequence::can_replace(const State& state) const {
  if (!can_move(state.after)) return false;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    const std::vector<TensorId>& outputs = step->node.outputs;
    const auto output = std::find(outputs.begin(), outputs.end(), part_of(state.after).whole);
    for (std::size_t i = 0; i < step->layer.inputs.size(); ++i) {
      if (part_of(step->layer.inputs[i]).whole != state.before) continue;
      if (output == outputs.end() || step->lead(output - outputs.begin(), i, graph_) > 0)
        return false;
    }
    if (output != outputs.end()) break;
  }
  return true;
}

void Sequence::place_states() {
  for (const State& state : graph_.states) {
    const Place place = homes_[state.before];
    homes_[can_replace(state) ? part_of(state.after).whole : append_copy(state.after)] = place;

    Tensor initial = graph_.tensors[state.initial];
    if (initial.data == initial.zeros().data) {
      initial.shape = {1};
      initial = initial.zeros();
    }
    starts_.push_back(copy_of(graph_.add(initial), graph_.tensors[state.before].shape));
    homes_[starts_.back().node.output()] = place;
  }
}

void Sequence::place_outputs(bool keep_io) {
  for (TensorId& id : outputs_) {
    if (!keep_io) continue;
    if (!can_move(id)) id = append_copy(id);
    homes_[part_of(id).whole] = reserve(Area::kPorts, id);
  }
}

}  // namespace kilonet::compiler

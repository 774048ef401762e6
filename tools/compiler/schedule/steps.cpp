#include "schedule/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "graph/layer_names.hpp"
#include "graph/matrix.hpp"
#include "schedule/chain.hpp"
#include "schedule/lower.hpp"

namespace kilonet::compiler {
namespace {

using Extra = Allocation::Extra;

std::vector<SourceLayer> sources_in_order(const std::vector<Choice>& members) {
  std::map<int, SourceLayer> by_index;
  for (const Choice& member : members) {
    for (const SourceLayer& source : sources_of(*member.node))
      by_index.emplace(source.index, source);
  }
  std::vector<SourceLayer> sources;
  sources.reserve(by_index.size());
  for (const auto& entry : by_index) sources.push_back(entry.second);
  return sources;
}

class Speller {
 public:
  Speller(const Sequence& sequence, const Allocation& plan, const ScheduleOptions& options)
      : sequence_(sequence), graph_(sequence.graph()), plan_(plan) {
    program_.options = options;
  }

  Program finish() {
    program_.bytes = {static_cast<int>(plan_.bytes()), sequence_.bytes_of(Area::kState),
                      sequence_.bytes_of(Area::kPorts)};
    program_.cycle = sequence_.cycle();
    for (const Group* group : plan_.groups()) {
      if (sequence_.steps()[group->first].loop) {
        add_to_loop(*group);
      } else {
        program_.steps.push_back(group->is_chain() ? fused(*group)
                                                   : spell_out(group->members[0], group->first));
      }
    }
    for (const Lowered& start : sequence_.starts())
      program_.starts.push_back(spell_out({&start.node, &start.layers.front()}, -1));
    for (const TensorId id : graph_.inputs)
      program_.inputs.push_back({graph_.tensors[id], place_of(id)});
    for (const TensorId id : sequence_.outputs())
      program_.outputs.push_back({graph_.tensors[id], place_of(id)});
    return std::move(program_);
  }

 private:
  Place place_of(TensorId id) {
    const Part part = sequence_.part_of(id);
    const Tensor& whole = graph_.tensors[part.whole];
    if (whole.data) {
      const std::string key =
          graph_.updatable ? std::to_string(part.whole) : *whole.data + whole.name;
      const auto [entry, is_new] = stored_.emplace(key, static_cast<int>(stored_.size()));
      if (is_new) program_.stored.push_back(whole);
      return {Area::kConstants, entry->second};
    }
    if (const auto home = sequence_.homes().find(part.whole); home != sequence_.homes().end())
      return {home->second.area, home->second.offset + part.offset};
    if (const auto lines = lines_.find(part.whole); lines != lines_.end()) return lines->second;
    return {Area::kScratch, plan_.place_of(part.whole).offset + part.offset};
  }

  /// `index` is its place in the sequence.
  Step spell_out(Choice choice, int index) {
    const Node& node = *choice.node;
    Step step = {"",
                 false,
                 node.source,
                 sources_in_order({choice}),
                 *choice.layer,
                 graph_.tensors[node.output()],
                 node.output(),
                 {},
                 {}};
    for (const WeightMatrix& matrix : matrices_of({graph_, node})) {
      for (std::size_t i = matrix.index; i < std::min(matrix.index + 2, node.inputs.size()); ++i)
        step.parameters.push_back(graph_.tensors[node.inputs[i]]);
    }
    for (const TensorId id : step.layer.inputs) step.places.push_back(place_of(id));
    for (const TensorId id : node.outputs) step.places.push_back(place_of(id));
    if (const std::optional<Workspace> workspace = plan_.place_of(index, Extra::kWorkspace)) {
      step.places.push_back({Area::kScratch, workspace->offset});
      step.workspaces.push_back(*workspace);
    }
    name(step);
    return step;
  }

  Step stage_of(const Group& group, int stage) {
    const int index = group.first + stage;
    const auto [node, layer] = group.members[stage];
    std::vector<Workspace> buffers;
    if (index < group.last()) {
      buffers.push_back(plan_.place_of(node->output()));
      if (const auto parking = plan_.place_of(index, Extra::kParking)) buffers.push_back(*parking);
      lines_[node->output()] = {Area::kScratch, buffers.front().offset, stage,
                                buffers.back().offset};
    }
    Layer own = layer->banding.way == Banding::Way::kEachRow
                    ? lower_one_row({graph_, *node}, {program_.options.target})
                    : *layer;
    own.banding = layer->banding;
    Step step = spell_out({node, &own}, index);
    for (std::size_t i = 0; i < own.inputs.size(); ++i)
      step.places[i].for_each_row = !is_read_by_rows(own, graph_.tensors[own.inputs[i]]);
    step.workspaces.insert(step.workspaces.end(), buffers.begin(), buffers.end());
    return step;
  }

  Step fused(const Group& group) {
    const Node& last = *group.members.back().node;
    Step step = {"",
                 false,
                 group.members[0].node->source,
                 sources_in_order(group.members),
                 {},
                 graph_.tensors[last.output()],
                 last.output(),
                 {},
                 {}};
    step.layer.name = "Fused";
    step.layer.workspace_bytes = static_cast<int>(group.workspace_bytes);
    step.bands = group.bands;
    for (int i = 0; i <= group.last() - group.first; ++i) {
      const Step& stage = step.stages.emplace_back(stage_of(group, i));
      step.layer.macs += stage.layer.macs;
      step.workspaces.insert(step.workspaces.end(), stage.workspaces.begin(),
                             stage.workspaces.end());
    }
    for (const auto& entry : group.leads) {
      step.layer.inputs.push_back(entry.first);
      step.places.push_back(place_of(entry.first));
    }
    step.places.push_back(place_of(last.output()));
    step.identifier = unique_name("Bands", step.source);
    return step;
  }

  void add_to_loop(const Group& group) {
    const Lowered& lowered = sequence_.steps()[group.first];
    const Step stage = spell_out(group.members[0], group.first);
    if (group.first == 0 || !in_one_loop(sequence_.steps()[group.first - 1], lowered)) {
      Step& opened = program_.steps.emplace_back();
      opened.identifier = unique_name("Repeat", stage.source);
      opened.source = stage.source;
      opened.sources = {stage.source};
      opened.layer.name = "Repeat";
      opened.rounds = lowered.loop.value().rounds;
      opened.layer.kernel = fmt::format("{} rounds", opened.rounds);
    }
    Step& loop = program_.steps.back();
    loop.output = stage.output;
    loop.tensor = stage.tensor;
    loop.layer.macs += stage.layer.macs * loop.rounds;
    loop.layer.workspace_bytes = std::max(loop.layer.workspace_bytes, stage.layer.workspace_bytes);
    loop.workspaces.insert(loop.workspaces.end(), stage.workspaces.begin(), stage.workspaces.end());
    // Seen from outside, it reads what its first step reads, and writes what its last one writes.
    if (loop.stages.empty()) {
      loop.layer.inputs = stage.layer.inputs;
      loop.places = stage.places;
    }
    loop.places.resize(loop.layer.inputs.size());
    loop.places.push_back(place_of(stage.tensor));
    loop.stages.push_back(stage);
  }

  std::string unique_name(const std::string& kind, const SourceLayer& source) {
    const std::string name = fmt::format("{}_{}", kind, source.index);
    const int uses = ++name_uses_[name];
    return uses > 1 ? fmt::format("{}_{}", name, uses) : name;
  }

  /// Weights that a file uses again, as an unrolled loop does, are stored once, unless they may
  /// change.
  void name(Step& step) {
    const bool may_repeat = step.layer.macs > 0 && !graph_.updatable && !step.layer.offer;
    const std::string key =
        may_repeat ? wrapped(step.layer, fmt::to_string(fmt::join(step.layer.arguments, ","))) +
                         step.layer.constants.image.bytes()
                   : "";
    step.repeats = identifiers_.count(key) != 0;
    step.identifier = step.repeats ? identifiers_[key] : unique_name(step.layer.name, step.source);
    if (may_repeat) identifiers_[key] = step.identifier;
  }

  const Sequence& sequence_;
  const Graph& graph_;
  const Allocation& plan_;
  Program program_;
  std::map<TensorId, Place> lines_;
  /// By a layer's type and constants.
  std::map<std::string, std::string> identifiers_;
  /// By their bytes and their name, unless their values may change.
  std::map<std::string, int> stored_;
  std::map<std::string, int> name_uses_;
};

}  // namespace

Program program_of(const Sequence& sequence, const Allocation& plan,
                   const ScheduleOptions& options) {
  return Speller(sequence, plan, options).finish();
}

}  // namespace kilonet::compiler

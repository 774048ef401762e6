#include "schedule/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "graph/layer_names.hpp"
#include "graph/matrix.hpp"
#include "passes/passes.hpp"
#include "schedule/chain.hpp"
#include "schedule/lower.hpp"
#include "schedule/offer.hpp"
#include "schedule/plan.hpp"
#include "schedule/split.hpp"
#include "support/refusal.hpp"
#include "train/head.hpp"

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

/// Spells out the steps of a plan.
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

Program schedule_whole(Graph graph, const ScheduleOptions& options) {
  // Whoever watches, offers or times single layers sees each round's as steps of their own.
  const auto is_custom = [](const Node& node) { return is_one_of<op::Custom>(node.operation); };
  const bool rolls = !options.keep_layers && !options.stream && options.offload.layers.empty() &&
                     std::none_of(graph.nodes.begin(), graph.nodes.end(), is_custom);
  const Rolled rolled = rolls ? roll_loops(std::move(graph)) : Rolled{std::move(graph)};
  const Sequence sequence(rolled, options);
  const Lifetimes lives = lifetimes_of(sequence);
  const std::vector<Group> groups = possible_groups(sequence, lives, !options.keep_layers);
  const std::optional<Allocation> plan = choose_plan(sequence, lives, groups, options);
  if (!plan) refuse_ram_limit(rolled, options);
  if (plan->bytes() > (1 << 30)) refuse("the model needs over 1 GiB of RAM; use a smaller one");
  return Speller(sequence, *plan, options).finish();
}

Program schedule_groups(const Graph& graph, ScheduleOptions options) {
  const Split split = concerning("--split", [&] {
    if (options.split.is_auto) options.split = balanced(graph, options.split);
    return split_by(graph, options.split.groups, options.target);
  });
  Program whole;
  whole.options = options;
  options.split = {};
  for (const Target target : split.targets) {
    const int index = static_cast<int>(whole.groups.size());
    options.target = target;
    const Program& group =
        whole.groups.emplace_back(concerning(fmt::format("in this split, group {}", index), [&] {
          return schedule_whole(group_of(graph, split.cut, index), options);
        }));
    whole.bytes = {whole.bytes.scratch + group.bytes.scratch, whole.bytes.state + group.bytes.state,
                   whole.bytes.ports + group.bytes.ports};
    whole.cycle = whole.cycle.joined_with(group.cycle);
  }
  whole.inputs = whole.groups.front().inputs;
  whole.outputs = whole.groups.back().outputs;
  return whole;
}

/// `first` is the index in `scales` of the first of these ports.
void add_conversions(std::vector<Port>& ports, const ScalesByPort& scales, std::size_t first) {
  for (Port& port : ports) {
    if (const auto own = scales.find(first++); own != scales.end())
      port.conversions.emplace(own->second, port.tensor);
  }
}

void add_conversions(Program& program, const ScalesByPort& scales) {
  add_conversions(program.inputs, scales, 0);
  add_conversions(program.outputs, scales, program.inputs.size());
  if (program.groups.empty()) return;
  program.groups.front().inputs = program.inputs;
  program.groups.back().outputs = program.outputs;
}

}  // namespace

std::vector<const Step*> Step::layers() const {
  std::vector<const Step*> list;
  list.reserve(stages.size());
  for (const Step& stage : stages) list.push_back(&stage);
  return stages.empty() ? std::vector{this} : list;
}

int Step::weight_bytes() const {
  int bytes = 0;
  for (const Step* step : layers()) bytes += step->repeats ? 0 : step->layer.constants.image.size();
  return bytes;
}

Program schedule(Graph graph, ScheduleOptions options) {
  const ScalesByPort own_scales = graph.own_scales;
  graph.updatable = options.updatable;
  if (!options.keep_layers && !options.updatable) graph = prune_channels(std::move(graph));
  if (options.stream) graph = streamed(std::move(graph), *options.stream).graph;
  options.offload.layers =
      concerning("--offload", [&] { return layers_to_offer(graph, options.offload.lists); });
  Program program = options.split.is_asked() ? schedule_groups(graph, options)
                                             : schedule_whole(std::move(graph), options);
  add_conversions(program, own_scales);
  if (options.reset_period > 0 && program.bytes.state == 0)
    refuse("it has no state to reset; drop --reset-every, or add --stream or --state");
  if (options.reset_period > 0 && options.reset_period <= program.cycle.first)
    refuse("it needs {} steps for an output; give --reset-every at least so many",
           program.cycle.first + 1);
  return program;
}

std::vector<const Step*> layers_of(const Program& program) {
  std::vector<const Step*> list;
  for (const Step& step : program.steps) {
    for (const Step* layer : step.layers()) list.push_back(layer);
  }
  return list;
}

std::int64_t weight_bytes(const Program& program) {
  auto bytes =
      static_cast<std::int64_t>(program.groups.empty() ? constants_image(program).size() : 0);
  for (const Step& step : program.steps) bytes += step.layer.offer ? step.weight_bytes() : 0;
  for (const Program& group : program.groups) bytes += weight_bytes(group);
  return bytes + (program.head ? weight_bytes(program.head->forward) : 0);
}

std::string constants_image(const Program& program) {
  Image image;
  for (const Step* step : layers_of(program)) {
    if (!step->repeats && !step->layer.offer)
      image.append(step->layer.constants.image.bytes(), step->layer.constants.image.alignment());
  }
  for (const Tensor& stored : program.stored) image.append(stored.data.value(), kStoredAlignment);
  if (program.options.updatable) {
    image.append(port_scales(program).bytes, 4);
    for (const Literal& conversion : conversions_of(program)) image.append(conversion.bytes, 4);
  }
  return image.size() == 0 ? braced({}).bytes : image.bytes();
}

Literal port_scales(const Program& program) {
  std::vector<Literal> scales;
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports)
      scales.push_back(braced({constant(port.tensor.scale()), constant(port.tensor.zero_point())}));
  }
  return braced(scales);
}

std::vector<Literal> conversions_of(const std::vector<Port>& ports) {
  std::vector<Literal> list;
  for (const Port& port : ports) {
    if (!port.conversions) continue;
    for (const auto [scale, offset] : port.conversions->entries)
      list.push_back(braced({constant(scale), constant(offset)}));
  }
  return list;
}

std::vector<Literal> conversions_of(const Program& program) {
  std::vector<Port> ports = program.inputs;
  ports.insert(ports.end(), program.outputs.begin(), program.outputs.end());
  return conversions_of(ports);
}

std::int64_t total_macs(const Program& program) {
  std::int64_t macs = 0;
  for (const Step& step : program.steps) macs += step.layer.macs;
  for (const Program& group : program.groups) macs += total_macs(group);
  if (program.head) {
    for (const HeadLayer& layer : program.head->layers) macs += layer.macs;
  }
  return macs;
}

}  // namespace kilonet::compiler

#include "schedule/program.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "graph/matrix.hpp"
#include "schedule/memory_plan.hpp"
#include "schedule/sequence.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Plans the scratch of a sequence, and spells out its steps.
class Scheduler {
 public:
  explicit Scheduler(const Sequence& sequence) : sequence_(sequence), graph_(sequence.graph()) {
    for (const TensorId id : graph_.inputs) touch(id, -1);
    int now = 0;
    for (const Lowered& step : sequence.steps()) {
      for (const TensorId id : step.layer.inputs) touch(id, now);
      for (const TensorId id : step.node.outputs) touch(id, now);
      if (step.layer.workspace_bytes > 0)
        workspaces_[&step] = add_buffer(step.layer.workspace_bytes, now);
      ++now;
    }
    for (const TensorId id : sequence.outputs()) touch(id, now);
    now = 0;
    for (const Lowered& step : sequence.steps()) permit_overlaps(step, now++);

    plan_ = plan_memory(needs_);
    if (!is_safe(plan_, needs_)) throw std::logic_error("the memory plan overlaps");
    if (plan_.bytes > (1 << 30)) refuse("the model needs over 1 GiB of RAM; use a smaller one");
  }

  Program finish(const ScheduleOptions& options) {
    program_.options = options;
    program_.bytes = {static_cast<int>(plan_.bytes), sequence_.bytes_of(Area::kState),
                      sequence_.bytes_of(Area::kPorts)};
    for (const Lowered& step : sequence_.steps()) program_.steps.push_back(spell_out(step));
    for (const Lowered& step : sequence_.starts()) program_.starts.push_back(spell_out(step));
    for (const TensorId id : graph_.inputs)
      program_.inputs.push_back({graph_.tensors[id], place_of(id)});
    for (const TensorId id : sequence_.outputs())
      program_.outputs.push_back({graph_.tensors[id], place_of(id)});
    return std::move(program_);
  }

 private:
  std::size_t add_buffer(int bytes, int now) {
    needs_.buffers.push_back({bytes, now, now});
    return needs_.buffers.size() - 1;
  }

  void touch(TensorId id, int now) {
    const TensorId whole = sequence_.part_of(id).whole;
    if (graph_.tensors[whole].data || sequence_.homes().count(whole) != 0) return;
    if (buffers_.count(whole) == 0)
      buffers_[whole] = add_buffer(graph_.tensors[whole].bytes(), now);
    needs_.buffers[buffers_[whole]].last = now;
  }

  /// An output may overlap each input that no later step reads.
  void permit_overlaps(const Lowered& step, int now) {
    for (std::size_t output = 0; output < step.node.outputs.size(); ++output) {
      const auto written = buffers_.find(step.node.outputs[output]);
      if (written == buffers_.end()) continue;
      std::map<std::size_t, int> leads;
      for (std::size_t i = 0; i < step.layer.inputs.size(); ++i) {
        const auto read = buffers_.find(sequence_.part_of(step.layer.inputs[i]).whole);
        if (read == buffers_.end() || needs_.buffers[read->second].last != now) continue;
        leads[read->second] = std::max(leads[read->second], step.lead(output, i, graph_));
      }
      for (const auto& [input, lead] : leads) {
        needs_.overlaps.push_back({written->second, input, lead, step.layer.lead_granule});
      }
    }
  }

  Place place_of(TensorId id) {
    const auto [whole, offset] = sequence_.part_of(id);
    if (graph_.tensors[whole].data) {
      const std::string key = graph_.updatable
                                  ? std::to_string(whole)
                                  : *graph_.tensors[whole].data + graph_.tensors[whole].name;
      const auto [entry, is_new] = stored_.emplace(key, static_cast<int>(stored_.size()));
      if (is_new) program_.stored.push_back(graph_.tensors[whole]);
      return {Area::kConstants, entry->second};
    }
    if (const auto home = sequence_.homes().find(whole); home != sequence_.homes().end()) {
      return {home->second.area, home->second.offset + offset};
    }
    return {Area::kScratch, static_cast<int>(plan_.offsets[buffers_.at(whole)]) + offset};
  }

  Step spell_out(const Lowered& lowered) {
    const Node& node = lowered.node;
    Step step = {
        "", false, node.source, {}, lowered.layer, graph_.tensors[node.output()], node.output(),
        {}, {}};
    for (const WeightMatrix& matrix : matrices_of({graph_, node})) {
      for (std::size_t i = matrix.index; i < std::min(matrix.index + 2, node.inputs.size()); ++i)
        step.parameters.push_back(graph_.tensors[node.inputs[i]]);
    }
    std::map<int, SourceLayer> sources = {{node.source.index, node.source}};
    for (const SourceLayer& source : node.absorbed) sources.emplace(source.index, source);
    for (const auto& entry : sources) step.sources.push_back(entry.second);

    for (const TensorId id : step.layer.inputs) step.places.push_back(place_of(id));
    for (const TensorId id : node.outputs) step.places.push_back(place_of(id));
    if (step.layer.workspace_bytes > 0) {
      step.places.push_back(
          {Area::kScratch, static_cast<int>(plan_.offsets[workspaces_[&lowered]])});
    }
    name(step);
    return step;
  }

  /// Weights that a file uses again, as an unrolled loop does, are stored once, unless they may
  /// change.
  void name(Step& step) {
    for (const Step& earlier : program_.steps) {
      if (step.layer.macs == 0 || graph_.updatable || !earlier.layer.is_same_as(step.layer))
        continue;
      step.identifier = earlier.identifier;
      step.repeats = true;
      return;
    }
    step.identifier = fmt::format("{}_{}", step.layer.name, step.source.index);
    if (const int uses = ++name_uses_[step.identifier]; uses > 1)
      step.identifier += fmt::format("_{}", uses);
  }

  const Sequence& sequence_;
  const Graph& graph_;
  Program program_;
  MemoryNeeds needs_;
  MemoryPlan plan_;
  std::map<TensorId, std::size_t> buffers_;
  std::map<const Lowered*, std::size_t> workspaces_;
  /// By their bytes and their name, unless their values may change.
  std::map<std::string, int> stored_;
  std::map<std::string, int> name_uses_;
};

}  // namespace

Program schedule(Graph graph, const ScheduleOptions& options) {
  if (options.reset_period > 0 && graph.states.empty()) {
    refuse("it has no state to reset; drop --reset-every, or add --stream or --state");
  }
  graph.updatable = options.updatable;
  const Sequence sequence(std::move(graph), options);
  return Scheduler(sequence).finish(options);
}

std::int64_t weight_bytes(const Program& program) {
  return static_cast<std::int64_t>(constants_image(program).size());
}

std::string constants_image(const Program& program) {
  Image image;
  for (const Step& step : program.steps) {
    if (!step.repeats)
      image.append(step.layer.constants.image.bytes(), step.layer.constants.image.alignment());
  }
  for (const Tensor& stored : program.stored) image.append(stored.data.value(), kStoredAlignment);
  if (program.options.updatable) image.append(port_scales(program).bytes, 4);
  return image.size() == 0 ? braced({}).bytes : image.bytes();
}

Literal port_scales(const Program& program) {
  std::vector<Literal> scales;
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports)
      scales.push_back(
          braced({constant(port.tensor.scale_or_one()), constant(port.tensor.zero_point())}));
  }
  return braced(scales);
}

std::int64_t total_macs(const Program& program) {
  std::int64_t macs = 0;
  for (const Step& step : program.steps) macs += step.layer.macs;
  return macs;
}

}  // namespace kilonet::compiler

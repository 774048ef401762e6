#include "report/page/dataflow.hpp"

#include <algorithm>

namespace kilonet::compiler::page {
namespace {

/// Nothing overwrites bytes that are still to be read, so the latest block there is the source.
void read(Dataflow& flow, const Place& place) {
  const auto block = std::find_if(flow.blocks.rbegin(), flow.blocks.rend(), [&](const Block& at) {
    return at.place.area == place.area && place.offset >= at.place.offset &&
           place.offset < at.place.offset + at.bytes;
  });
  Stage& stage = flow.stages.back();
  if (block != flow.blocks.rend()) {
    block->last_reader = flow.stages.size() - 1;
    if (std::count(stage.sources.begin(), stage.sources.end(), block->writer) == 0)
      stage.sources.push_back(block->writer);
  } else if (place.area == Area::kState) {
    stage.reads_state = true;
  }
}

void write(Dataflow& flow, const Place& place, int bytes, bool is_workspace = false) {
  const std::size_t now = flow.stages.size() - 1;
  flow.blocks.push_back({place, bytes, now, now, is_workspace});
  if (place.area == Area::kState) flow.stages.back().writes_state = true;
}

/// A copy that the scheduler added has no node.
std::vector<int> output_sizes(const Step& step, const Graph& graph) {
  std::vector<int> sizes = {step.output.bytes()};
  for (const Node& node : graph.nodes) {
    if (node.output() != step.tensor) continue;
    for (std::size_t i = 1; i < node.outputs.size(); ++i)
      sizes.push_back(graph.tensors[node.outputs[i]].bytes());
  }
  return sizes;
}

}  // namespace

Dataflow dataflow_of(const Program& program, const Graph& graph) {
  Dataflow flow;
  int time = 0;
  for (const Port& port : program.inputs) {
    flow.stages.push_back({nullptr, &port.tensor, time, {}});
    write(flow, port.place, port.tensor.bytes());
  }
  for (const Step& step : program.steps) {
    flow.stages.push_back({&step, &step.output, ++time, {}});
    std::size_t operand = 0;
    while (operand < step.layer.inputs.size()) read(flow, step.places.at(operand++));
    for (const int bytes : output_sizes(step, graph)) write(flow, step.places.at(operand++), bytes);
    for (const Workspace& workspace : step.workspaces)
      write(flow, {Area::kScratch, workspace.offset}, workspace.bytes, true);
  }
  for (const Port& port : program.outputs) {
    flow.stages.push_back({nullptr, &port.tensor, time + 1, {}});
    read(flow, port.place);
  }
  return flow;
}

}  // namespace kilonet::compiler::page

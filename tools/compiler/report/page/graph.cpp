// The graph as a list in the order of the run, with its edges in lanes beside it.
#include <fmt/core.h>

#include <algorithm>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "report/terms.hpp"

namespace kilonet::compiler::page {
namespace {

/// Each stage takes the first free lane, and holds it until its last reader.
std::vector<std::size_t> lanes_of(const std::vector<Stage>& stages) {
  std::vector<std::size_t> last_readers(stages.size());
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    for (const std::size_t source : stages[stage].sources) last_readers[source] = stage;
  }
  std::vector<std::size_t> lanes;
  std::vector<std::size_t> held_until;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    std::size_t lane = 0;
    while (lane < held_until.size() && held_until[lane] > stage) ++lane;
    held_until.resize(std::max(held_until.size(), lane + 1));
    held_until[lane] = last_readers[stage];
    lanes.push_back(lane);
  }
  return lanes;
}

/// A lane is 1 wide and a row 1 high. The picture stretches to the list, and its strokes do not.
std::string rail_of(const Layers& layers) {
  const std::vector<std::size_t> lanes = lanes_of(layers.stages());
  std::string edges;
  std::string dots;
  for (std::size_t stage = 0; stage < lanes.size(); ++stage) {
    for (const std::size_t source : layers.stages()[stage].sources) {
      edges += fmt::format("<path class='edge' d='M{0} {1}V{2}C{0} {2}.7 {3} {2}.3 {3} {4}'/>\n",
                           lanes[source], source, stage - 1, lanes[stage], stage);
    }
    dots += fmt::format("<path class='node {}' d='M{} {}h.001'/>\n", layers.colour(stage),
                        lanes[stage], stage);
  }
  const std::size_t count = *std::max_element(lanes.begin(), lanes.end()) + 1;
  return fmt::format(
      "<div class='rail' style='width:{}px'><svg role='img' aria-label='The edges' "
      "viewBox='-.5 -.5 {} {}' preserveAspectRatio='none'>\n{}{}</svg></div>\n",
      18 * count, count, lanes.size(), edges, dots);
}

std::string row_of(std::size_t index, const Layers& layers) {
  const Stage& stage = layers.stages()[index];
  std::string cost;
  if (stage.step != nullptr && stage.step->layer.macs > 0) {
    cost = fmt::format("{}, {}", counted(stage.step->layer.macs, "MAC"),
                       stage.step->repeats ? "shared" : in_bytes(stage.step->weight_bytes()));
  }
  return fmt::format(
      "<li id='stage{}'><b>{}{}</b>{}<span class='format'>{}</span>"
      "<span class='cost'>{}</span></li>\n",
      index, layers.title(index), stage.reads_state || stage.writes_state ? " <i>state</i>" : "",
      layers.name(index), escaped(format_of(*stage.tensor)), cost);
}

}  // namespace

std::string graph_section(const Layers& layers) {
  std::string rows;
  for (std::size_t stage = 0; stage < layers.stages().size(); ++stage)
    rows += row_of(stage, layers);
  return fmt::format(
      "<p>Data flows downwards. Each row has a layer's number in the model file, its output, and "
      "its work and weights. Layers that were fused or cost nothing have no row.</p>\n"
      "<div class='graph'>{}<ol>\n{}</ol></div>\n",
      rail_of(layers), rows);
}

}  // namespace kilonet::compiler::page

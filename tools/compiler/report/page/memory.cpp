// The memory plan: time runs to the right, and addresses upwards.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "report/page/html.hpp"
#include "report/page/sections.hpp"
#include "support/text.hpp"

namespace kilonet::compiler::page {
namespace {

/// The bytes of scratch that hold something at a time. Blocks may overlap.
std::int64_t in_use(const Layers& layers, int time) {
  std::vector<std::pair<int, int>> spans;
  for (const Block& block : layers.blocks()) {
    if (block.place.area == Area::kScratch && layers.stages()[block.writer].time <= time &&
        time <= layers.stages()[block.last_reader].time)
      spans.emplace_back(block.place.offset, block.place.offset + block.bytes);
  }
  std::sort(spans.begin(), spans.end());
  std::int64_t bytes = 0;
  int reached = 0;
  for (const auto& [begin, end] : spans) {
    bytes += std::max(0, end - std::max(begin, reached));
    reached = std::max(reached, end);
  }
  return bytes;
}

std::string peak_of(const Layers& layers) {
  std::size_t fullest = 0;
  std::int64_t most = 0;
  for (std::size_t stage = 0; stage < layers.stages().size(); ++stage) {
    const std::int64_t bytes = in_use(layers, layers.stages()[stage].time);
    if (bytes <= most) continue;
    most = bytes;
    fullest = stage;
  }
  if (most == 0) return "";
  return fmt::format(" Scratch is fullest at {}, with {} in use.", layers.link(fullest),
                     counted(most, "byte"));
}

/// Levels at a power of two, up to five of them, and the top.
std::string grid(std::int64_t total) {
  std::int64_t stride = 1;
  while (5 * stride < total) stride *= 2;
  std::string lines = grid_line(0, in_bytes(total));
  for (std::int64_t level = 0; percent(level, total) < 93; level += stride)
    lines += grid_line(100 - percent(level, total), in_bytes(level));
  return lines;
}

std::string draw(const Block& block, std::int64_t total, const Layers& layers) {
  const int first = layers.stages()[block.writer].time;
  const int end = layers.stages()[block.last_reader].time + 1;
  const double x = percent(first, layers.times());
  const double width = percent(end - first, layers.times());
  const double y = 100 - percent(block.place.offset + block.bytes, total);
  const double height = percent(block.bytes, total);
  std::string markup = fmt::format(
      "<rect class='{}' x='{:.3f}%' y='{:.3f}%' width='{:.3f}%' height='{:.3f}%'>"
      "<title>{}{}: {} at {}</title></rect>\n",
      block.is_workspace ? "workspace" : layers.colour(block.writer), x, y, width, height,
      layers.title(block.writer), block.is_workspace ? ", workspace" : "",
      counted(block.bytes, "byte"), with_commas(block.place.offset));
  // The label needs about 14 pixels each way.
  if (block.is_workspace || height < 6 || layers.times() > 20) return markup;
  return markup + fmt::format("<text class='inside' x='{:.2f}%' y='{:.2f}%' dy='4'>{}</text>\n",
                              layers.middle(block.writer), y + height / 2,
                              layers.number(block.writer));
}

}  // namespace

std::string memory_section(const Findings& findings, const Layers& layers) {
  const Program& program = findings.program;
  const std::int64_t total = std::max<std::int64_t>(model_ram_bytes(program), 1);
  std::string marks = grid(total);
  std::map<std::string, std::string> keys;
  for (const Block& block : layers.blocks()) {
    if (block.place.area != Area::kScratch) continue;
    marks += draw(block, total, layers);
    const std::string colour = block.is_workspace ? "workspace" : layers.colour(block.writer);
    keys[colour] = colour == "port"   ? "input"
                   : colour[0] == 'k' ? layers.stages()[block.writer].step->layer.name
                                      : colour;
  }

  std::string sizes = counted(program.bytes.scratch, "byte") + " of scratch";
  std::int64_t top = program.bytes.scratch;
  const auto add_lasting = [&](int bytes, const std::string& colour, const std::string& what) {
    if (bytes == 0) return;
    top += bytes;
    sizes += fmt::format(", {} of {}", with_commas(bytes), what);
    marks += fmt::format(
        "<rect class='{}' y='{:.3f}%' width='100%' height='{:.3f}%'><title>{}: {}</title></rect>\n",
        colour, 100 - percent(top, total), percent(bytes, total), what, counted(bytes, "byte"));
    keys[colour] = what;
  };
  add_lasting(program.bytes.state, "state", "state");
  add_lasting(program.bytes.ports, "port", "inputs");

  std::string legend;
  for (const auto& [colour, label] : keys) legend += key(colour, label);
  return fmt::format(
      "<p>{}.{}</p>\n{}<p class='legend'>{}</p>\n<p class='note'>Layers run from left to right. A "
      "box is a tensor at its address, from the layer that writes it to the last that reads it. "
      "Where two overlap, a layer writes over input that it has finished with.</p>\n",
      sizes, peak_of(layers), layers.chart("Memory in use at each layer", marks), legend);
}

}  // namespace kilonet::compiler::page

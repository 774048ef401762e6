#include "report/page/layers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/page/html.hpp"

namespace kilonet::compiler::page {

Layers::Layers(const Findings& findings)
    : flow_(dataflow_of(findings.program, findings.graph)),
      inputs_(findings.program.inputs.size()) {
  std::map<std::string, std::int64_t> costs;
  for (std::size_t i = 0; i < findings.program.steps.size(); ++i) {
    const Layer& layer = findings.program.steps[i].layer;
    if (costs.count(layer.name) == 0) kinds_.push_back(layer.name);
    costs[layer.name] += findings.measured ? findings.measured->step_cycles.at(i) : layer.macs;
  }
  std::stable_sort(kinds_.begin(), kinds_.end(),
                   [&](const auto& a, const auto& b) { return costs[a] > costs[b]; });
  constexpr std::size_t kColours = 6;
  kinds_.resize(std::min(kinds_.size(), kColours));
}

std::string Layers::colour(std::size_t stage) const {
  const Step* const step = stages()[stage].step;
  if (step == nullptr) return "port";
  const auto kind = std::find(kinds_.begin(), kinds_.end(), step->layer.name);
  return kind == kinds_.end() ? "other" : fmt::format("k{}", kind - kinds_.begin());
}

std::string Layers::number(std::size_t stage) const {
  const Step* const step = stages()[stage].step;
  if (step != nullptr) return std::to_string(step->source.index);
  return stage < inputs_ ? "in" : "out";
}

std::string Layers::title(std::size_t stage) const {
  const Step* const step = stages()[stage].step;
  if (step != nullptr) return fmt::format("#{} {}", step->source.index, step->layer.name);
  return stage < inputs_ ? "input" : "output";
}

std::string Layers::link(std::size_t stage) const {
  return fmt::format("<a href='#stage{}'>{}</a>", stage, title(stage));
}

std::string Layers::label(std::size_t stage) const {
  return fmt::format("<span class='label'>{} {}</span>", link(stage), name(stage));
}

/// Converters join the names of fused layers with semicolons.
std::string Layers::name(std::size_t stage) const {
  const Stage& named = stages()[stage];
  const std::string& text = named.step != nullptr ? named.step->source.name : named.tensor->name;
  std::string tooltip = named.step != nullptr ? "" : escaped(text);
  if (named.step != nullptr) {
    for (const SourceLayer& source : named.step->sources) {
      tooltip += fmt::format("{}#{} {} {}", tooltip.empty() ? "" : "&#10;", source.index,
                             escaped(source.kind), escaped(source.name));
    }
  }
  return fmt::format("<span class='name' title='{}'>{}</span>", tooltip,
                     escaped(text.substr(0, text.find(';', 1))));
}

double Layers::middle(std::size_t stage) const {
  return percent(2 * stages()[stage].time + 1, 2 * times());
}

std::string Layers::chart(const std::string& description, const std::string& marks) const {
  // A narrow screen has room for 12 labels.
  const int stride = (times() + 11) / 12;
  std::string ticks;
  for (std::size_t stage = inputs_ - 1; stage <= inputs_ + times() - 2; ++stage) {
    const int time = stages()[stage].time;
    const int to_end = times() - 1 - time;
    if (to_end != 0 && (time % stride != 0 || to_end < stride)) continue;
    ticks += fmt::format("<text class='tick' x='{:.2f}%' y='100%' dy='16'>{}</text>", middle(stage),
                         number(stage));
  }
  return fmt::format("<div class='chart'><svg role='img' aria-label='{}'>\n{}{}</svg></div>\n",
                     description, marks, ticks);
}

std::string grid_line(double y, const std::string& label) {
  return fmt::format(
      "<line class='grid' x2='100%' y1='{0:.2f}%' y2='{0:.2f}%'/>"
      "<text class='level' x='-6' y='{0:.2f}%' dy='4'>{1}</text>\n",
      y, label);
}

std::string key(const std::string& classes, const std::string& label) {
  return fmt::format("<span class='key {}'>{}</span> ", classes, label);
}

}  // namespace kilonet::compiler::page

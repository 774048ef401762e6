// How all sections of the page name, colour and line up the stages of a run.
#pragma once

#include <string>
#include <vector>

#include "report/page/dataflow.hpp"
#include "report/page/page.hpp"

namespace kilonet::compiler::page {

/// Functions take the index of a stage, and give markup.
class Layers {
 public:
  explicit Layers(const Findings& findings);

  const std::vector<Stage>& stages() const { return flow_.stages; }
  const std::vector<Block>& blocks() const { return flow_.blocks; }
  std::size_t stage_of_step(std::size_t step) const { return inputs_ + step; }
  /// The count of times: the steps, and one at each end.
  int times() const { return stages().back().time + 1; }

  /// The CSS class that sets the colour of its kind of layer.
  std::string colour(std::size_t stage) const;
  /// The index in the model file, or "in" or "out".
  std::string number(std::size_t stage) const;
  /// As "#3 Conv2D", or "input".
  std::string title(std::size_t stage) const;
  /// The title and the name. It links to the graph.
  std::string label(std::size_t stage) const;
  std::string link(std::size_t stage) const;
  /// The name in the file, with all the layers that it stands for as a tooltip.
  std::string name(std::size_t stage) const;

  /// The middle of a stage's column in a chart, in percent.
  double middle(std::size_t stage) const;
  /// An SVG chart with a column for each time. `marks` are placed in percent, so that text keeps
  /// its size on any screen.
  std::string chart(const std::string& description, const std::string& marks) const;

 private:
  Dataflow flow_;
  std::size_t inputs_;
  /// The kinds of layer that have a colour, the most costly first.
  std::vector<std::string> kinds_;
};

/// A level on a chart's vertical axis, in percent from the top.
std::string grid_line(double y, const std::string& label);
/// An entry of a legend.
std::string key(const std::string& classes, const std::string& label);

}  // namespace kilonet::compiler::page

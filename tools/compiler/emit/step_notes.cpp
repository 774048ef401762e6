#include "emit/step_notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernels/cpp_text.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// As StepNote::axes.
std::vector<int> axes_of(const Step& step) {
  std::vector<int> axes = tapped_shape(step);
  if (!step.output.view || step.output.view->walk.is_one_run()) return axes;
  const Walk walk = step.output.view->walk.joined();
  for (std::size_t axis = walk.shape.size(); axis-- > 0;)
    axes.insert(axes.end(), {walk.shape[axis], walk.strides[axis]});
  return axes;
}

std::string quantisation_of(const Tensor& tensor, bool updatable) {
  if (tensor.is_float()) return "1.0F, 0";
  if (updatable && !tensor.is_q()) return "::kilonet::kUnknownScale, 0";
  return fmt::format("{}, {}", to_cpp(tensor.scale()), tensor.zero_point());
}

}  // namespace

std::string name_of(const Step& step) {
  std::vector<std::string> names;
  names.reserve(step.sources.size());
  for (const SourceLayer& source : step.sources) names.push_back(source.name);
  return fmt::to_string(fmt::join(names, " + "));
}

bool is_in_source(const Step& step) {
  const std::optional<SourceView>& view = step.output.view;
  // A copy that the schedule adds borrows the index of the step before it.
  return view && step.source.kind != "copy" &&
         std::any_of(step.sources.begin(), step.sources.end(),
                     [&](const SourceLayer& source) { return source.index == view->layer; });
}

const Shape& tapped_shape(const Step& step) {
  return step.output.view ? step.output.view->shape : step.output.shape;
}

std::string step_notes(const Program& program) {
  std::string names;
  std::string notes;
  std::string table;
  std::map<std::vector<int>, std::size_t> offsets;
  std::size_t end = 0;
  for (const Step& step : program.steps) {
    const std::vector<int> axes = axes_of(step);
    const auto [entry, is_new] = offsets.emplace(axes, end);
    if (is_new && !axes.empty()) {
      table += fmt::format("      {},\n", to_cpp(axes));
      end += axes.size();
    }
    const std::size_t rank = tapped_shape(step).size();
    names += fmt::format("      {},\n", literal(name_of(step)));
    notes += fmt::format("      {{{{{}}}, {}, {}, {}, kStepAxes + {}}},\n",
                         quantisation_of(step.output, program.options.updatable),
                         is_in_source(step), rank, (axes.size() - rank) / 2, entry->second);
  }
  return fmt::format(
      "  // For the profiler and taps. Without them these take no room.\n"
      "  static constexpr const char* kStepNames[] = {{\n{}      nullptr}};\n"
      "  static constexpr int kStepAxes[] = {{\n{}      0}};\n"
      "  static constexpr ::kilonet::StepNote kStepNotes[] = {{\n{}      {{}}}};\n",
      names, table, notes);
}

}  // namespace kilonet::compiler

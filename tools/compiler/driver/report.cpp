#include <algorithm>
#include <utility>

#include "driver/pipeline.hpp"
#include "driver/quantising.hpp"
#include "driver/sample_files.hpp"
#include "driver/verbs.hpp"
#include "report/page/page.hpp"

namespace kilonet::compiler {
namespace {

bool fits_simulator(const Program& program) {
  return page::model_ram_bytes(program) <= kMostSimulatedRam &&
         weight_bytes(program) <= kMostSimulatedWeights;
}

/// Gives each loss the step of `program` that does its layer's work.
Comparison by_step_of(const Program& program, ByLayer found) {
  for (Loss& loss : found.comparison.losses) {
    if (!loss.step) continue;
    const Step& kept = found.program.steps[*loss.step];
    const auto is_its_layer = [&](const SourceLayer& source) {
      return source.index == kept.source.index;
    };
    for (std::size_t i = 0; i < program.steps.size(); ++i) {
      const Step& step = program.steps[i];
      if (std::any_of(step.sources.begin(), step.sources.end(), is_its_layer)) loss.step = i;
      if (step.tensor == kept.tensor) break;
    }
  }
  return std::move(found.comparison);
}

}  // namespace

void report(const Request& request, Diagnostics& diagnostics) {
  require_distinct(request, {request.output});
  const Imported imported = import_for(request);
  const std::vector<std::string>& data = request.data.empty() ? request.calibration : request.data;
  std::optional<Samples> samples;
  if (!data.empty()) samples = comparison_samples(request, imported, diagnostics);
  const Compiled compiled = compile_model(imported, request, diagnostics);
  const auto& [model, program] = compiled;
  if (samples && request.raw && !request.data.empty()) samples->take_as_raw(model.graph);

  page::Findings findings = {imported.options, model.graph, program, {}, {}};
  if (samples)
    findings.comparison = by_step_of(program, compare_by_layer(compiled, *samples, request));
  findings.compared_on_calibration =
      request.quantises() && (request.calibration.empty() || request.calibration == data);
  if (fits_simulator(program)) findings.measured = measure(program, imported.options, {}, true);
  write_files({{request.output, page::page_of(findings)}});
}

}  // namespace kilonet::compiler

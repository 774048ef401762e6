#include "cli/pipeline.hpp"
#include "cli/verbs.hpp"
#include "report/page/page.hpp"

namespace kilonet::compiler {
namespace {

/// It has 1 MiB of SRAM and 8 MiB of flash. The rest of them is for the stack and the code.
bool fits_simulator(const Program& program) {
  return page::model_ram_bytes(program) <= (1024 - 8) * 1024 &&
         weight_bytes(program) <= (8192 - 512) * 1024;
}

}  // namespace

void report(const Request& request) {
  require_distinct(request, {request.output});
  const Imported imported = import_for(request);
  const std::vector<std::string>& data = request.data.empty() ? request.calibration : request.data;
  std::optional<Samples> samples;
  if (!data.empty())
    samples.emplace(SampleFiles{data, request.labels, request.csv}, imported.inputs);
  const auto [model, program] = compile_model(imported, request);

  page::Findings findings = {imported.options, model.graph, program, {}, {}};
  if (samples) findings.comparison = compare(model, program, *samples, true);
  findings.compared_on_calibration =
      request.quantises() && (request.calibration.empty() || request.calibration == data);
  if (fits_simulator(program)) findings.measured = measure(program, imported.options, {}, true);
  write_files({{request.output, page::page_of(findings)}});
}

}  // namespace kilonet::compiler

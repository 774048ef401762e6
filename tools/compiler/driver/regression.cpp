#include <algorithm>
#include <utility>

#include "driver/pipeline.hpp"
#include "driver/sample_files.hpp"
#include "driver/verbs.hpp"
#include "emit/self_test.hpp"
#include "report/terms.hpp"
#include "support/refusal.hpp"
#include "verify/device_verdict.hpp"

namespace kilonet::compiler {
namespace {

using Kind = Verdict::Kind;

constexpr int kDefaultSamples = 10;

/// A model, and the samples of its self-test.
struct Tested {
  Imported imported;
  Samples samples;
  Program program;
};

Tested tested_by(const Request& request, Diagnostics& diagnostics) {
  Imported imported = import_for(request);
  Samples samples = self_test_samples(request, imported);
  Compiled compiled = compile_model(imported, request, diagnostics);
  if (request.raw) samples.take_as_raw(compiled.model.graph);
  return {std::move(imported), std::move(samples), std::move(compiled.program)};
}

/// One fault fails a log, whatever its other runs show. Without one, one whole run passes it.
std::size_t deciding_run(const std::vector<Verdict>& verdicts) {
  for (const Kind kind : {Kind::kDiffers, Kind::kMatches}) {
    const auto found = std::find_if(verdicts.begin(), verdicts.end(),
                                    [&](const Verdict& verdict) { return verdict.kind == kind; });
    if (found != verdicts.end()) return found - verdicts.begin();
  }
  return verdicts.size() - 1;
}

std::string verdicts_json(const std::vector<Verdict>& verdicts, const Program& program,
                          bool passes) {
  constexpr const char* kWords[] = {"matches", "differs", "unusable"};
  Json json = {{"passes", passes}};
  for (const Verdict& verdict : verdicts) {
    json["runs"].push_back(
        {{"verdict", kWords[static_cast<int>(verdict.kind)]},
         {"message", verdict.text},
         {"layer", verdict.step ? json_of(program.steps[*verdict.step]) : Json()}});
  }
  return dump(json);
}

}  // namespace

std::vector<File> regression_files(const Request& request, Diagnostics& diagnostics) {
  const auto [imported, samples, program] = tested_by(request, diagnostics);
  // Each weight of a convolution over time has met a real value only once the window is full.
  const int least = std::max(
      {kDefaultSamples, imported.stream ? window_of(imported) : 0, program.cycle.first + 1});
  const Recording recording = request.max_samples ? record(program, samples, *request.max_samples)
                                                  : record_until_varied(program, samples, least);
  require_telling(program, recording);
  if (!request.max_samples && recording.size() < samples.size()) {
    diagnostics.note(
        "the self-test holds the first {} of {} samples; --max-samples "
        "changes that",
        recording.size(), samples.size());
  }
  return emit_self_test(program, imported.options, recording);
}

Verification verify_device(const Request& request, Diagnostics& diagnostics) {
  const std::vector<DeviceRun> runs = concerning(request.device_log, [&] {
    std::vector<DeviceRun> found = runs_in(read_file(request.device_log));
    if (found.empty()) {
      refuse(
          "it holds no line of a self-test; check the baud rate, and that the firmware gives the "
          "self-test a function that prints");
    }
    return found;
  });

  const auto [imported, samples, program] = tested_by(request, diagnostics);
  const std::vector<Verdict> verdicts = judge(runs, program, imported.options.source_hash, samples);
  const std::size_t deciding = deciding_run(verdicts);
  const bool passes = verdicts[deciding].kind == Kind::kMatches;
  const auto line_on = [&](std::size_t run) {
    const std::string which = fmt::format("run {} of {}: ", run + 1, runs.size());
    return fmt::format("{}: {}{}", request.device_log, runs.size() > 1 ? which : "",
                       verdicts[run].text);
  };
  Verification result = {{}, passes ? "" : line_on(deciding)};
  if (request.json) {
    result.report = verdicts_json(verdicts, program, passes);
  } else if (passes || runs.size() > 1) {
    for (std::size_t run = 0; run < runs.size(); ++run) result.report += line_on(run) + '\n';
  }
  return result;
}

}  // namespace kilonet::compiler

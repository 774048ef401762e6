#include "cli/verbs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/pipeline.hpp"
#include "host/run.hpp"
#include "report/verification.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Refuses to write a file twice, or over one that is read.
void require_distinct(const Request& request, const std::vector<std::string>& written) {
  const auto resolved = [](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  std::set<Path> used;
  for (const auto& read : {request.inputs, request.calibration, {request.model, request.labels}}) {
    for (const std::string& path : read) {
      if (!path.empty()) used.insert(resolved(path));
    }
  }
  for (const std::string& path : written) {
    if (!used.insert(resolved(path)).second) {
      refuse("{}: this command already uses the file; name another to write", path);
    }
  }
}

void require_count(const Request& request, const char* kind, std::size_t given, std::size_t ports) {
  if (given == ports) return;
  refuse("{0}: the model has {1} {2}(s), not {3}; give --{2} once for each, in the model's order",
         request.model, ports, kind, given);
}

Style style_of(const Request& request) { return request.json ? Style::kJson : Style::kText; }

}  // namespace

void compile(const Request& request) {
  require_distinct(request, {request.header});
  const Imported imported = import_for(request);
  const std::string header =
      emit_header(compile_model(imported, request).program, imported.options);
  if (!request.check) {
    write_files({{request.header, header}});
    if (!imported.carries_unasked) return;
    return fmt::print(stderr,
                      "kilonet: note: {}: its recurrent state carries from run to run until "
                      "reset(), as in its own runtime; --stateless starts each run afresh\n",
                      request.model);
  }

  concerning(request.header, [&] {
    std::string existing = read_file(request.header);
    // Git may check the file out with Windows line ends.
    existing.erase(std::remove(existing.begin(), existing.end(), '\r'), existing.end());
    if (existing != header) refuse("it is stale; run the same command without --check");
  });
}

void inspect(const Request& request) {
  const Program program = compile_model(import_for(request), request).program;
  fmt::print("{}", request.with_weights ? weights_report(program)
                                        : inspect_report(program, style_of(request)));
}

void run(const Request& request) {
  require_distinct(request, request.outputs);
  const Imported imported = import_for(request);
  const Program program = compile_model(imported, request).program;
  require_count(request, "input", request.inputs.size(), program.inputs.size());
  require_count(request, "output", request.outputs.size(), program.outputs.size());

  std::vector<Frames> inputs;
  for (const std::string& path : request.inputs) {
    concerning(path, [&] {
      inputs.push_back(
          frames_for(program.inputs[inputs.size()].tensor, parse_npy(read_file(path))));
      if (inputs.back().count == inputs.front().count) return;
      refuse("it has {} frames, but {} has {}; give each input as many", inputs.back().count,
             request.inputs.front(), inputs.front().count);
    });
  }
  std::vector<File> files;
  for (const Array& output : run_on_host(program, imported.options, inputs, request.real_outputs)) {
    files.push_back({request.outputs[files.size()], format_npy(output)});
  }
  write_files(files);
}

void verify_model(const Request& request) {
  const Imported imported = import_for(request);
  const Samples samples({request.data, request.labels, request.csv}, imported.inputs);
  std::vector<std::string> missed;
  if (request.format == "all") {
    std::vector<FormatResult> results;
    for (const Format format : kFormats) {
      Request one = request;
      one.format = name_of(format);
      const auto [model, program] = compile_model(imported, one);
      results.push_back({format, compare(model, program, samples, false),
                         measure(program, imported.options, {}, false)});
      for (const std::string& shortfall : shortfalls(results.back().comparison, request.thresholds))
        missed.push_back(one.format + ": " + shortfall);
    }
    fmt::print("{}", formats_report(results, style_of(request)));
  } else {
    const auto [model, program] = compile_model(imported, request);
    const Comparison comparison = compare(model, program, samples, true);
    missed = shortfalls(comparison, request.thresholds);
    fmt::print("{}", verify_report(comparison, model.graph, program, style_of(request)));
  }
  if (request.quantises() && request.calibration.empty()) {
    fmt::print(stderr,
               "kilonet: note: it was calibrated on these same samples; --calibration gives a "
               "fairer test\n");
  }
  std::fflush(stdout);
  if (!missed.empty()) refuse("{}: {}", request.model, fmt::join(missed, "; "));
}

void profile(const Request& request) {
  const Imported imported = import_for(request);
  const Program program = compile_model(imported, request).program;
  const Measurement measured =
      measure(program, imported.options, split_words(request.cxxflags), true);
  fmt::print("{}", profile_report(program, measured, style_of(request)));
}

void list_operators(const Request& request) {
  fmt::print("{}", operators_report(style_of(request)));
}

}  // namespace kilonet::compiler

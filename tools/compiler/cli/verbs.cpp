#include "cli/verbs.hpp"

#include <algorithm>
#include <set>

#include "emit/names.hpp"
#include "host/run.hpp"
#include "import/import.hpp"
#include "passes/passes.hpp"
#include "passes/state.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

struct Compiled {
  Program program;
  HeaderOptions options;
  /// Whether the file itself has state, and the user may not know.
  bool carries_unasked;
};

Graph with_state_options(Graph graph, const Request& request) {
  if (request.stateless) graph = without_state(std::move(graph));
  graph = with_ports_as_state(std::move(graph), request.state_pairs);
  return request.stream ? streamed(std::move(graph)) : graph;
}

/// The pipeline that every verb starts with.
Compiled compile_model(const Request& request) {
  return concerning(request.model, [&]() -> Compiled {
    const Path path = request.model;
    ModelFile file(path, request.input_shapes);
    if (request.stream) file.probe_time();
    Graph graph = import_model(file);
    const bool carries_unasked = !graph.states.empty() && !request.stateless && !request.stream;
    graph = simplify(with_state_options(std::move(graph), request));
    file.require_probes_gone(graph);
    return {schedule(std::move(graph), request.schedule),
            {request.name.empty() ? namespace_from(path.stem()) : request.name,
             request.weights_section, path.filename(), file.hash()},
            carries_unasked};
  });
}

/// Refuses to write a file twice, or over one that is read.
void require_distinct(const std::vector<std::string>& read,
                      const std::vector<std::string>& written) {
  const auto resolved = [](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  std::set<Path> used;
  for (const std::string& path : read) used.insert(resolved(path));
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
  require_distinct({request.model}, {request.header});
  const Compiled compiled = compile_model(request);
  const std::string header = emit_header(compiled.program, compiled.options);
  if (!request.check) {
    write_files({{request.header, header}});
    if (!compiled.carries_unasked) return;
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
  fmt::print("{}", inspect_report(compile_model(request).program, style_of(request)));
}

void run(const Request& request) {
  std::vector<std::string> read = request.inputs;
  read.push_back(request.model);
  require_distinct(read, request.outputs);
  const Compiled compiled = compile_model(request);
  const Program& program = compiled.program;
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
  for (const Array& output : run_on_host(program, compiled.options, inputs, request.real_outputs)) {
    files.push_back({request.outputs[files.size()], format_npy(output)});
  }
  write_files(files);
}

void profile(const Request& request) {
  const Compiled compiled = compile_model(request);
  const Measurement measured =
      measure(compiled.program, compiled.options, split_words(request.cxxflags));
  fmt::print("{}", profile_report(compiled.program, measured, style_of(request)));
}

void list_operators(const Request& request) {
  fmt::print("{}", operators_report(style_of(request)));
}

}  // namespace kilonet::compiler

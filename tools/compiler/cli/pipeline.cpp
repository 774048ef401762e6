#include "cli/pipeline.hpp"

#include <algorithm>

#include "cli/quantising.hpp"
#include "cli/recipe.hpp"
#include "cli/sample_options.hpp"
#include "emit/names.hpp"
#include "evaluate/evaluate.hpp"
#include "graph/logic.hpp"
#include "import/import.hpp"
#include "passes/passes.hpp"
#include "passes/recognise.hpp"
#include "passes/state.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// `whole` is the graph before it was streamed. An input that had a single step has time on axis 1.
std::vector<SampleInput> sample_inputs(const Graph& graph, const Graph& whole, bool streams) {
  std::vector<SampleInput> inputs;
  for (const TensorId id : graph.inputs) {
    const Tensor& input = graph.tensors[id];
    const Shape& window = whole.tensors[whole.inputs[inputs.size()]].shape;
    const auto differs = std::mismatch(window.begin(), window.end(), input.shape.begin()).first;
    if (differs != window.end()) {
      inputs.push_back({input, static_cast<int>(differs - window.begin()), *differs});
    } else {
      inputs.push_back({input, streams && input.rank() == 3 && window[1] == 1 ? std::optional(1)
                                                                              : std::nullopt});
    }
  }
  return inputs;
}

/// None for a model that needs ring buffers, or that may stream only once it is simplified.
std::optional<Streamed> recurrent_steps_of(const Graph& graph, const StreamOptions& options) {
  try {
    Streamed steps = streamed(graph, options);
    if (!steps.waits) return steps;
  } catch (const Refusal&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// A model with ring buffers is quantised on whole windows, so that it gives their very bytes.
void import_as_stream(Graph graph, const ModelFile& file, const Request& request,
                      Imported& imported) {
  // Infineon's interface has a call of its own for resets.
  const bool may_reset =
      !request.chooses_resets() && !imported.has_deliberate_state && request.emit != "ml-inference";
  const StreamOptions options = {request.time_axis, request.schedule.reset_period,
                                 file.has_probes(), may_reset, file.probed_axis()};
  if (std::optional<Streamed> steps = recurrent_steps_of(graph, options)) {
    imported.reset_period = steps->reset_period;
    imported.graph = simplify(std::move(steps->graph));
    file.require_probes_gone(imported.graph);
    imported.inputs = imported.run_inputs = sample_inputs(imported.graph, graph, true);
    return;
  }
  imported.graph = simplify(std::move(graph));
  const Streamed steps = streamed(imported.graph, options);
  file.require_probes_gone(steps.graph);
  if (request.quantises() || !request.data.empty()) file.require_probes_gone(imported.graph);
  imported.reset_period = steps.reset_period;
  imported.stream = options;
  imported.stream->time_axis = steps.time_axis;
  imported.inputs = sample_inputs(imported.graph, imported.graph, false);
  imported.run_inputs = sample_inputs(steps.graph, imported.graph, true);
}

void require_float(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    const Tensor& output = graph.tensors[node.output()];
    if (output.scaling.scales.empty() || output.has_format_of(boolean_format()) ||
        moves_values(node.operation))
      continue;
    refuse("{} is already quantised; drop the options of formats, or give the float model",
           describe(node.source));
  }
}

void require_custom_operators(const Graph& graph, const Request& request) {
  for (const std::string& name : request.custom_operators) {
    const auto is_named = [&](const Node& node) {
      const auto* custom = std::get_if<op::Custom>(&node.operation);
      return custom != nullptr && custom->name == name;
    };
    if (std::none_of(graph.nodes.begin(), graph.nodes.end(), is_named))
      refuse("it has no custom operator {}; drop it from --custom", literal(name));
    if (request.quantises())
      refuse("Kilonet cannot run {} to calibrate it; quantise the model in its framework",
             literal(name));
  }
}

void note_choice(const SplitOptions& split) {
  if (split.gain < 1) {
    fmt::print(stderr,
               "kilonet: note: by the estimate, the best split gives only {:.2f} times the frames "
               "of one core; drop --split, or check it with `kilonet profile`\n",
               split.gain);
  }
  std::string chosen;
  for (const GroupChoice& group : split.groups)
    chosen += fmt::format(" --split {}={}", name_of(group.target), group.layers);
  fmt::print(stderr, "kilonet: note: --split auto chose{}\n", chosen);
}

}  // namespace

int window_of(const Imported& imported) {
  int steps = 1;
  for (const SampleInput& input : imported.run_inputs) steps = std::max(steps, input.window_steps);
  return steps;
}

Imported import_for(const Request& request) {
  return concerning(request.model, [&] {
    const Path path = request.model;
    ModelFile file(path, request.input_shapes);
    if (request.stream) file.probe_time();
    file.allow_custom(request.custom_operators);
    file.choose_signature(request.signature);
    Graph graph =
        request.train.is_asked() ? import_to_train(file, request.train) : import_model(file);
    require_custom_operators(graph, request);
    // Training keeps the file's own layers, so that their weights can go back into it.
    if (!request.train.is_asked()) graph = with_layers_recognised(std::move(graph));
    const bool carries_unasked = !graph.states.empty() && !request.stateless && !request.stream;
    if (request.stateless) graph = without_state(std::move(graph));
    graph.updatable = request.schedule.updatable;
    graph = with_ports_as_state(std::move(graph), request.state_pairs);
    Imported imported = {
        {},
        {request.name.empty() ? namespace_from(path.stem()) : request.name, request.weights_section,
         path.filename(), file.hash(), request.offload_section},
        {},
        carries_unasked};
    imported.reset_period = request.schedule.reset_period;
    imported.has_deliberate_state = has_deliberate_state(graph);
    imported.paths_read = file.paths_read();
    if (request.train.is_asked()) imported.training = {metadata_of(file), graph};
    if (request.stream) {
      import_as_stream(with_shaped_inputs(std::move(graph)), file, request, imported);
    } else {
      imported.graph = simplify(std::move(graph));
      imported.inputs = imported.run_inputs = sample_inputs(imported.graph, imported.graph, false);
    }
    if (request.quantises() || !request.format.empty()) require_float(imported.graph);
    return imported;
  });
}

Compiled compile_model(const Imported& imported, const Request& request) {
  if (imported.training) return compile_trainer(imported, request);
  std::optional<Samples> samples;
  if (request.quantises()) samples = calibration_samples(request, imported);
  return concerning(request.model, [&] {
    Quantised model =
        samples ? quantise(imported, *samples, request) : Quantised{imported.graph, {}};
    ScheduleOptions options = request.schedule;
    options.stream = imported.stream;
    options.reset_period = imported.reset_period;
    Program program = schedule(model.graph, options);
    if (request.runs_on && program.bytes.state == 0)
      refuse("it has no state that could run on; drop --reset-every");
    if (options.split.is_auto) note_choice(program.options.split);
    if (!samples) model.reference = dequantised(model.graph);
    Compiled compiled = {std::move(model), std::move(program)};
    if (request.schedule.updatable) compiled.program.recipe = recipe_of(compiled, request);
    return compiled;
  });
}

}  // namespace kilonet::compiler

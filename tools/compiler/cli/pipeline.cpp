#include "cli/pipeline.hpp"

#include <algorithm>
#include <cmath>

#include "calibrate/outliers.hpp"
#include "calibrate/probe.hpp"
#include "calibrate/search.hpp"
#include "cli/recipe.hpp"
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
std::optional<Graph> recurrent_steps_of(const Graph& graph, const StreamOptions& options) {
  try {
    Streamed steps = streamed(graph, options);
    if (!steps.waits) return std::move(steps.graph);
  } catch (const Refusal&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// A model with ring buffers is quantised on whole windows, so that it gives their very bytes.
void import_as_stream(Graph graph, const ModelFile& file, const Request& request,
                      Imported& imported) {
  const StreamOptions options = {request.time_axis, request.schedule.reset_period,
                                 file.has_probes()};
  if (std::optional<Graph> steps = recurrent_steps_of(graph, options)) {
    imported.graph = simplify(*std::move(steps));
    file.require_probes_gone(imported.graph);
    imported.inputs = imported.run_inputs = sample_inputs(imported.graph, graph, true);
    return;
  }
  imported.graph = simplify(std::move(graph));
  const Streamed steps = streamed(imported.graph, options);
  file.require_probes_gone(steps.graph);
  if (request.quantises() || !request.data.empty()) file.require_probes_gone(imported.graph);
  imported.stream = options;
  imported.stream->time_axis = steps.time_axis;
  imported.inputs = sample_inputs(imported.graph, imported.graph, false);
  imported.run_inputs = sample_inputs(steps.graph, imported.graph, true);
  const Shape& shape = imported.inputs.front().tensor.shape;
  if (request.time_axis < 0 && shape.size() > 3 && shape[2] > 1 &&
      shape[steps.time_axis == 1 ? 1 : 3] > 1) {
    fmt::print(stderr,
               "kilonet: note: time is taken to be axis {} of {}; --time-axis chooses another\n",
               steps.time_axis, to_string(shape));
  }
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

/// Layer by layer and on whole windows, which changes no result.
Program plainly_scheduled(const Quantised& model, const Request& request) {
  ScheduleOptions options = request.schedule;
  options.show_layers();
  options.offload = {};
  if (model.graph.states.empty()) options.reset_period = 0;
  return schedule(model.graph, options);
}

/// Without labels, each class that differs from the float model's counts as lost.
Mix within_bound(const Quantiser& quantiser, const Samples& samples, const Mix& start,
                 const Request& request) {
  const std::optional<Mix> mix =
      cheapest_mix(quantiser, samples, start, request.schedule.target, [&](const Mix& tried) {
        const Quantised model = quantiser.quantise(tried);
        Comparison comparison = compare(model, plainly_scheduled(model, request), samples, false);
        if (request.max_loss->max_drop && !comparison.agreement)
          refuse("its output has no classes; give --max-loss in decibels, as in 30dB");
        if (!comparison.accuracy) {
          comparison.accuracy = comparison.agreement;
          comparison.float_accuracy = 100;
        }
        return shortfalls(comparison, *request.max_loss).empty();
      });
  if (!mix) refuse("no mix of formats keeps --max-loss; loosen it, or drop --layer-format");
  std::string options = "--format " + name_of(mix->base);
  std::map<int, Format> unnamed = mix->layers;
  for (const Node& node : quantiser.graph().nodes) {
    if (unnamed.erase(node.source.index) == 0 || start.layers.count(node.source.index) != 0)
      continue;
    options += " " + layer_option(quantiser.graph(), node.source, mix->format_of(node));
  }
  fmt::print(stderr, "kilonet: note: --max-loss chose {}\n", options);
  return *mix;
}

/// Sound models stay well above these figures. A weight file is not verified, so `pack` always
/// tells.
void note_loss(const Quantised& model, const Graph& real, const Samples& samples, bool packs) {
  constexpr double kLeastDecibels[] = {12, 12, 24, 40, 12};
  const double decibels = -10 * std::log10(Probe(real, samples).noise_of(model.graph));
  if (packs)
    return fmt::print(stderr, "kilonet: note: the signal to noise is about {:.0f} dB\n", decibels);
  if (decibels >= kLeastDecibels[static_cast<int>(model.mix.base)]) return;
  fmt::print(stderr,
             "kilonet: note: in {} the signal to noise is only about {:.0f} dB; `kilonet verify` "
             "names the cause, and --max-loss mends it\n",
             name_of(model.mix.base), decibels);
}

Quantised quantise(const Imported& imported, const Samples& samples, const Request& request) {
  Mix mix = {!request.format.empty() ? format_named(request.format)
             : request.max_loss      ? Format::kInt8
                                     : Format::kFloat32,
             {}};
  if (request.settled) mix = request.settled->mix;
  for (const std::string& choice : request.layer_formats) mix.choose(imported.graph, choice);
  if (const std::optional<std::string> outlier = outlier_in(samples))
    fmt::print(stderr, "kilonet: note: {}\n", *outlier);
  Quantiser quantiser(imported.graph, samples, mix.base,
                      mix.base < Format::kInt16x16 || !mix.layers.empty());
  if (request.settled) quantiser.adopt(request.settled->q_counts, mix, samples);
  if (request.max_loss) return quantiser.quantise(within_bound(quantiser, samples, mix, request));
  Quantised model = quantiser.quantise(mix);
  if (request.data.empty())
    note_loss(model, quantiser.graph(), samples, request.settled.has_value());
  return model;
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

Imported import_for(const Request& request) {
  return concerning(request.model, [&] {
    const Path path = request.model;
    ModelFile file(path, request.input_shapes);
    if (request.stream) file.probe_time();
    file.allow_custom(request.custom_operators);
    Graph graph = import_model(file);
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
    if (request.train.is_asked()) {
      const std::optional<TrainMetadata> metadata = metadata_of(file);
      graph.trained = concerning(
          "--train", [&] { return layers_to_train(graph, request.train.layers, metadata); });
      imported.training = {metadata, graph};
    }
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
  if (request.quantises()) {
    const bool is_data = request.calibration.empty() || request.calibration == request.data;
    samples.emplace(SampleFiles{is_data ? request.data : request.calibration,
                                is_data || request.data.empty() ? request.labels : "", request.csv},
                    imported.inputs);
  }
  return concerning(request.model, [&] {
    Quantised model =
        samples ? quantise(imported, *samples, request) : Quantised{imported.graph, {}};
    ScheduleOptions options = request.schedule;
    options.stream = imported.stream;
    Program program = schedule(model.graph, options);
    if (options.split.is_auto) note_choice(program.options.split);
    if (!samples) model.reference = dequantised(model.graph);
    Compiled compiled = {std::move(model), std::move(program)};
    if (request.schedule.updatable) compiled.program.recipe = recipe_of(compiled, request);
    return compiled;
  });
}

ByLayer compare_by_layer(const Compiled& compiled, const Samples& samples, const Request& request) {
  const auto& [model, program] = compiled;
  ByLayer result = {plainly_scheduled(model, request), {}};
  result.comparison = compare(model, result.program, samples, true);
  if (program.options.stream) {
    std::vector<Loss> losses = std::move(result.comparison.losses);
    result.comparison = compare(model, program, samples, false);
    result.comparison.losses = std::move(losses);
  }
  return result;
}

std::vector<std::string> shortfalls(const Comparison& comparison, const Thresholds& thresholds) {
  std::vector<std::string> found;
  const auto check = [&](const char* what, std::optional<double> value, std::optional<double> least,
                         const char* unit) {
    if (least && !value)
      refuse(
          "these samples give no {}; it takes an output of classes, and for accuracy labels that "
          "count from 0",
          what);
    if (least && *value < *least - 1e-9)
      found.push_back(
          fmt::format("{} is {:.2f}{}, under {:.2f}{}", what, *value, unit, *least, unit));
  };
  check("signal to noise", comparison.decibels(), thresholds.min_snr, " dB");
  check("agreement", comparison.agreement, thresholds.min_agreement, "%");
  check("accuracy", comparison.accuracy, thresholds.min_accuracy, "%");
  if (thresholds.max_drop)
    check("accuracy", comparison.accuracy,
          comparison.float_accuracy.value_or(0) - *thresholds.max_drop, "%");
  return found;
}

}  // namespace kilonet::compiler

#include <algorithm>
#include <utility>

#include "driver/pipeline.hpp"
#include "driver/quantising.hpp"
#include "driver/sample_files.hpp"
#include "driver/verbs.hpp"
#include "emit/ml_models.hpp"
#include "emit/ml_regression.hpp"
#include "evaluate/evaluate.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// A recurrent model takes one time step at a call, if it can.
Imported import_by_steps(Request request, Diagnostics& diagnostics) {
  const bool must_stream = std::exchange(request.stream, false);
  // Whole at first, which also refuses an open time axis: the window needs its length.
  Imported whole = import_for(request);
  const std::vector<Node>& nodes = whole.graph.nodes;
  const bool recurrent = std::any_of(nodes.begin(), nodes.end(), [](const Node& node) {
    return is_one_of<op::Recurrent>(node.operation);
  });
  if (!must_stream && (!recurrent || request.stateless)) return whole;
  request.stream = true;
  try {
    Imported steps = import_for(request);
    if (steps.stream)
      refuse(
          "{}: it would keep ring buffers, and Cy_ML_Model_Inference cannot say when an output "
          "stands; use --emit c",
          request.model);
    return steps;
  } catch (const Refusal&) {
    if (must_stream) throw;
    diagnostics.note(
        "{}: it cannot run one time step at a time, so each "
        "Cy_ML_Model_Inference takes a whole window; --stream tells why",
        request.model);
    return whole;
  }
}

void require_usable_model(const Graph& graph) {
  if (graph.inputs.size() != 1 || graph.outputs.size() != 1) {
    refuse(
        "it has {} input(s) and {} output(s), and Cy_ML_Model_Inference one of each; use --emit c",
        graph.inputs.size(), graph.outputs.size());
  }
  const auto is_float = [&](TensorId id) { return graph.tensors[id].is_float(); };
  if (!is_float(graph.inputs[0]) || !is_float(graph.outputs[0]) ||
      !std::all_of(graph.nodes.begin(), graph.nodes.end(),
                   [&](const Node& node) { return is_float(node.output()); }))
    refuse("it is already quantised; give the float model, or use --emit c");
}

/// A recurrent model starts afresh with each window, as Cy_ML_Rnn_State_Control makes it.
std::vector<MlFrame> regression_frames(const Imported& imported, const Request& request,
                                       int window) {
  const Samples samples = self_test_samples(request, imported);
  Evaluator evaluator(imported.graph);
  std::vector<MlFrame> frames;
  std::string place;
  int rows = 0;
  samples.for_each("writing regression data", [&](const Sample& sample) {
    if (std::exchange(place, sample.place) != sample.place) ++rows;
    if (request.max_samples && rows > *request.max_samples) return;
    if (window > 1 && frames.size() % window == 0) evaluator.reset();
    frames.push_back({sample.inputs[0], evaluator.run(sample.inputs)[0]});
  });
  return frames;
}

/// With a last layer that rounds the output to so many fraction bits.
Graph with_output_q(Graph graph, int fraction_bits) {
  const TensorId exact = graph.outputs[0];
  Tensor rounded = graph.tensors[exact];
  rounded.scaling = Scaling::q(fraction_bits);
  graph.outputs[0] = graph.add(std::move(rounded));
  graph.nodes.push_back(
      {graph.nodes.back().source, {}, op::Unary{Function::kIdentity}, {exact}, {graph.outputs[0]}});
  return graph;
}

/// Infineon's middleware converts an output to float only if its Q is at most 7, or 15 in 16 bits.
/// A finer one is rounded to that, where the model then keeps its floor.
Program program_for_middleware(const Imported& imported, const Request& request,
                               Diagnostics& diagnostics) {
  Compiled compiled = compile_model(imported, request, diagnostics);
  Quantised& model = compiled.model;
  const Program& program = compiled.program;
  const Tensor& output = program.outputs[0].tensor;
  const int most = output.type == ElementType::kInt8 ? 7 : 15;
  if (output.is_float() || (output.fraction_bits() >= 0 && output.fraction_bits() <= most))
    return program;
  if (output.fraction_bits() > most) {
    model.graph = with_output_q(std::move(model.graph), most);
    if (keeps_floor(model, calibration_samples(request, imported)))
      return concerning(request.model, [&] { return schedule(model.graph, request.schedule); });
  }
  diagnostics.note(
      "{}: in {} the output needs a Q of {}, and Infineon's mtb_ml_utils "
      "convert only 0 to {}; take an output's value as ldexpf(output, -q)",
      request.model, request.format, output.fraction_bits(), most);
  return program;
}

MlVariant variant_in(const char* format, const Imported& imported, Request request,
                     Diagnostics& diagnostics) {
  request.format = format;
  request.format_fixed_by = "--emit ml-inference";
  request.schedule.keep_io = false;  // The engine works on a copy of the input.
  try {
    return {program_for_middleware(imported, request, diagnostics)};
  } catch (const UnderFloor& under) {
    const std::string why = fmt::format("{} is left out: {}", format, under.what());
    diagnostics.note("{}: {}", request.model, why);
    return {std::nullopt, fmt::format("Kilonet: model {}: {}", imported.options.name, why)};
  }
}

}  // namespace

std::vector<File> ml_inference_files(const Request& request, Diagnostics& diagnostics) {
  const Imported imported = import_by_steps(request, diagnostics);
  concerning(request.model, [&] { require_usable_model(imported.graph); });
  MlVariants variants;
  for (std::size_t i = 0; i < variants.size(); ++i)
    variants[i] = variant_in(kMlFormats[i], imported, request, diagnostics);

  const std::string& name = imported.options.name;
  const int window = imported.graph.states.empty() ? 0 : imported.inputs[0].window_steps;
  std::vector<File> files = ml_model_files(variants, imported.options, window);
  const auto add = [&](const std::vector<File>& more) {
    files.insert(files.end(), more.begin(), more.end());
  };
  std::set<std::string> names = ml_models_in(
      Path(request.bundle.empty() ? request.output : request.bundle) / kMlModelsFolder);
  names.insert(name);
  add(ml_engine_files(names));
  if (!request.data.empty())
    add(ml_regression_files(name, variants, regression_frames(imported, request, window)));
  return files;
}

}  // namespace kilonet::compiler

#include <algorithm>
#include <utility>

#include "cli/pipeline.hpp"
#include "cli/verbs.hpp"
#include "emit/ml_models.hpp"
#include "emit/ml_regression.hpp"
#include "evaluate/evaluate.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

void require_usable_options(const Request& request) {
  const auto forbid = [](bool given, const char* option, const char* reason) {
    if (given) refuse("--emit ml-inference {}; drop {}", reason, option);
  };
  constexpr const char* kAllFormats = "writes all four formats";
  forbid(!request.format.empty(), "--format", kAllFormats);
  forbid(!request.layer_formats.empty(), "--layer-format", kAllFormats);
  forbid(request.max_loss.has_value(), "--max-loss", kAllFormats);
  forbid(request.schedule.updatable, "--updatable",
         "reads the weights that Cy_ML_Model_Init is given");
  forbid(request.schedule.reset_period > 0, "--reset-every",
         "leaves resets to Cy_ML_Rnn_State_Control");
  forbid(!request.weights_section.empty(), "--weights-section",
         "puts the weights in the section that CY_ML_MODEL_MEM names");
  forbid(request.max_samples && request.data.empty(), "--max-samples",
         "writes samples only with --data");
  if (request.calibration.empty() && request.data.empty())
    refuse("--emit ml-inference writes integer formats; add --calibration DATA");
}

/// A recurrent model takes one time step at a call, if it can.
Imported import_by_steps(Request request) {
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
    fmt::print(stderr,
               "kilonet: note: {}: it cannot run one time step at a time, so each "
               "Cy_ML_Model_Inference takes a whole window; --stream tells why\n",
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

/// A sample's class is its label, or else the float model's. The steps of a window share it.
std::vector<MlFrame> regression_frames(const Imported& imported, const Request& request) {
  const Samples samples({request.data, request.labels, request.csv}, imported.inputs);
  Evaluator evaluator(imported.graph);
  std::vector<MlFrame> frames;
  std::string place;
  std::size_t first_of_row = 0;
  int rows = 0;
  samples.for_each("writing regression data", [&](const Sample& sample) {
    if (std::exchange(place, sample.place) != sample.place) {
      ++rows;
      first_of_row = frames.size();
    }
    if (request.max_samples && rows > *request.max_samples) return;
    if (sample.starts) evaluator.reset();
    Floats scores = evaluator.run(sample.inputs)[0];
    if (scores.size() == 1) scores = {1 - scores[0], scores[0]};
    const float best = sample.label.value_or(
        static_cast<float>(std::max_element(scores.begin(), scores.end()) - scores.begin()));
    if (!(best >= 0 && best < static_cast<float>(scores.size()) && best == std::floor(best))) {
      refuse("its label is none of the output's {} classes; count them from 0, or give no labels",
             scores.size());
    }
    frames.push_back({sample.inputs[0]});
    for (std::size_t i = first_of_row; i < frames.size(); ++i)
      frames[i].expected_class = static_cast<int>(best);
  });
  return frames;
}

}  // namespace

std::vector<File> ml_inference_files(const Request& request) {
  require_usable_options(request);
  const Imported imported = import_by_steps(request);
  concerning(request.model, [&] { require_usable_model(imported.graph); });
  ByMlFormat<Program> programs;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    Request one = request;
    one.format = kMlFormats[i];
    one.schedule.keep_io = false;  // The engine works on a copy of the input.
    one.format_fixed_by = "--emit ml-inference";
    programs[i] = compile_model(imported, one).program;
  }

  const std::string& name = imported.options.name;
  const int window = imported.graph.states.empty() ? 0 : imported.inputs[0].window_steps;
  std::vector<File> files = ml_model_files(programs, imported.options, window);
  const auto add = [&](const std::vector<File>& more) {
    files.insert(files.end(), more.begin(), more.end());
  };
  std::set<std::string> names = ml_models_in(
      Path(request.bundle.empty() ? request.output : request.bundle) / kMlModelsFolder);
  names.insert(name);
  add(ml_engine_files(names));
  if (!request.data.empty())
    add(ml_regression_files(name, programs, regression_frames(imported, request)));
  return files;
}

}  // namespace kilonet::compiler

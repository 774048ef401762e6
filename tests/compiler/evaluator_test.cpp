// The float evaluator against the outputs that the frameworks gave for the fixtures.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "catch.hpp"
#include "data/npy.hpp"
#include "evaluate/evaluate.hpp"
#include "import/import.hpp"
#include "passes/passes.hpp"
#include "passes/recognise.hpp"
#include "quantise/own_scales.hpp"

namespace kilonet::compiler {
namespace {

using Frames = std::vector<std::vector<Floats>>;

/// Real values by frame, then by port.
Frames read_frames(const Path& folder, const std::string& kind, const Graph& graph,
                   const std::vector<TensorId>& ports) {
  Frames frames;
  for (std::size_t port = 0; port < ports.size(); ++port) {
    const Array array = parse_npy(read_file(folder / (kind + std::to_string(port) + ".npy")));
    frames.resize(array.shape[0]);
    const std::size_t bytes = array.bytes.size() / frames.size();
    Tensor frame = {
        "", array.type == "bool" ? ElementType::kUint8 : ElementType::kFloat32, {}, {}, {}};
    while (array.type != "bool" && name_of(frame.type) != array.type)
      frame.type = static_cast<ElementType>(static_cast<int>(frame.type) + 1);
    frame.scaling = graph.tensors[ports[port]].scaling;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      frame.data = array.bytes.substr(i * bytes, bytes);
      frames[i].push_back(frame.floats());
    }
  }
  return frames;
}

void check_close(const Floats& actual, const Floats& expected) {
  REQUIRE(actual.size() == expected.size());
  float peak = 0;
  for (const float value : expected) peak = std::max(peak, std::abs(value));
  CHECK(std::equal(actual.begin(), actual.end(), expected.begin(),
                   [&](float a, float b) { return std::abs(a - b) <= 1e-4F * peak; }));
}

void check_graph(const Graph& graph, const Path& folder, bool stateful) {
  const Frames inputs = read_frames(folder, "input_", graph, graph.inputs);
  const Frames expected = read_frames(folder, "expected_", graph, graph.outputs);
  Evaluator evaluator(dequantised(graph));
  for (std::size_t frame = 0; frame < inputs.size(); ++frame) {
    if (!stateful) evaluator.reset();
    const std::vector<Floats> outputs = evaluator.run(inputs[frame]);
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      CAPTURE(frame, output);
      check_close(outputs[output], expected[frame][output]);
    }
  }
}

/// For all its ports, whether or not they gain by it. Unchanged if one holds no floats.
Graph with_all_own_scales(const Graph& graph, const Path& folder) {
  OwnScalesChoice choice = {{}, true};
  SampleFiles files;
  std::vector<SampleInput> inputs;
  for (std::size_t port = 0; port < graph.inputs.size() + graph.outputs.size(); ++port) {
    const Tensor& tensor = graph.tensors[port_of(graph, port)];
    if (!tensor.is_float()) return graph;
    choice.ports.insert(port);
    if (port >= graph.inputs.size()) continue;
    files.paths.push_back(folder / fmt::format("input_{}.npy", port));
    inputs.push_back({tensor, {}});
  }
  return with_own_scales(dequantised(graph), Samples(files, inputs), Numbers::kQ16, choice);
}

}  // namespace

TEST_CASE("The evaluator gives each float fixture's outputs, before and after the passes") {
  int checked = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(MODELS)) {
    const Path folder = entry.path().parent_path();
    if (entry.path().stem() != "model" || !exists(folder / "case.json")) continue;
    const std::string facts = read_file(folder / "case.json");
    const auto says = [&](const char* text) { return facts.find(text) != std::string::npos; };
    if (says("options") || says("tolerance") || !says("\"exact\": false")) continue;
    CAPTURE(folder.filename());
    ModelFile file(entry.path());
    const Graph graph = import_model(file);
    const auto rounds = [&](const Node& node) {
      const Tensor& output = graph.tensors[node.output()];
      return output.type == ElementType::kInt16 && !output.scaling.scales.empty();
    };
    if (std::any_of(graph.nodes.begin(), graph.nodes.end(), rounds)) continue;
    check_graph(graph, folder, says("stateful"));
    const Graph simple = simplify(with_layers_recognised(graph));
    check_graph(simple, folder, says("stateful"));
    check_graph(with_all_own_scales(simple, folder), folder, says("stateful"));
    ++checked;
  }
  CHECK(checked > 50);
}

}  // namespace kilonet::compiler

#include "import/import.hpp"

#include <algorithm>
#include <tuple>

#include "graph/not_a_number.hpp"
#include "import/formats.hpp"
#include "passes/passes.hpp"
#include "support/process.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// A few wrong bytes can make the HDF5 library crash, or loop for ever.
Graph guarded(Graph (*import)(ModelFile&), ModelFile& file) {
  constexpr std::size_t kLeastSeconds = 5;
  if (!survives_in_sandbox([&] { import(file); }, kLeastSeconds + file.bytes().size() / kMebibyte))
    refuse("its HDF5 data is so damaged that reading it failed; save or copy the model again");
  return import(file);
}

Graph import_by_content(ModelFile& file) {
  const std::string_view bytes = file.bytes();
  if (bytes.empty()) refuse("the file is empty; export or copy the model again");
  if (file.is_flatbuffer()) return import_tflite(file);
  if (!file.signature().empty())
    refuse("only TFLite files have signatures, and this is none; drop --signature");
  if (bytes.substr(0, 4) == "\x89HDF") return guarded(import_keras_h5, file);
  if (bytes.substr(0, 4) == "PK\3\4") return guarded(import_keras_archive, file);
  if (std::optional<Graph> graph = import_onnx(file)) return *std::move(graph);
  if (file.path().extension() == ".onnx")
    refuse("this ONNX file is cut short or damaged; export or copy it again");
  refuse(
      "this is not a TFLite, Keras or ONNX model; export it as .tflite, .circle, .keras, .h5 or "
      ".onnx");
}

}  // namespace

Graph import_model(ModelFile& file) {
  Graph graph = import_by_content(file);
  file.require_shapes_used();
  require_numbers(remove_dead_nodes(graph));
  return graph;
}

std::vector<SupportedOperator> supported_operators() {
  std::vector<SupportedOperator> list;
  list_tflite_operators(list);
  list_keras_layers(list);
  list_onnx_operators(list);
  std::stable_sort(list.begin(), list.end(), [](const auto& a, const auto& b) {
    return std::tie(a.format, a.name) < std::tie(b.format, b.name);
  });
  return list;
}

}  // namespace kilonet::compiler

#include "graph/graph.hpp"

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

std::string describe(const SourceLayer& layer) {
  return fmt::format("layer {} ({} {})", layer.index, layer.kind, literal(layer.name));
}

void verify(const Graph& graph) {
  std::vector<bool> written;
  for (const Tensor& tensor : graph.tensors) written.push_back(tensor.data.has_value());
  const auto read = [&](TensorId id) {
    if (written.at(id)) return;
    refuse("nothing writes {} before it is read; export the model again",
           literal(graph.tensors[id].name));
  };
  const auto write = [&](TensorId id) {
    if (written.at(id)) {
      refuse("{} is written twice; export the model again", literal(graph.tensors[id].name));
    }
    written[id] = true;
  };

  if (graph.inputs.empty() || graph.outputs.empty()) {
    refuse("the model has no input or no output; export it again");
  }
  for (const TensorId id : graph.inputs) write(id);
  for (const Node& node : graph.nodes) {
    concerning(describe(node.source), [&] {
      for (const TensorId id : node.inputs) read(id);
      write(node.output);
    });
  }
  for (const TensorId id : graph.outputs) read(id);
}

}  // namespace kilonet::compiler

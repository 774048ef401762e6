#include "evaluate/labels.hpp"

#include "evaluate/evaluate.hpp"

namespace kilonet::compiler {

Labels moved_labels(const Operands& move, const std::vector<Labels>& inputs) {
  Graph graph = graph_of(move);
  for (Tensor& tensor : graph.tensors) tensor = {"", ElementType::kInt32, tensor.shape, {}, {}};
  for (std::size_t i = 0; i < inputs.size(); ++i)
    graph.tensors[i].set_integers({inputs[i].begin(), inputs[i].end()});
  evaluate(graph.nodes[0], graph);
  return elements_of<int>(*graph.tensors.back().data);
}

}  // namespace kilonet::compiler

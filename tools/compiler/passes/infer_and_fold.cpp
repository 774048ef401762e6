#include <algorithm>
#include <utility>

#include "graph/shapes.hpp"
#include "passes/passes.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

bool agrees(const Shape& claimed, const Shape& inferred) {
  return std::equal(claimed.begin(), claimed.end(), inferred.begin(), inferred.end(),
                    [](int claim, int size) { return claim == kOpen || claim == size; });
}

/// Computes the node's output now, if it can. Returns whether it did.
bool fold(const Operands& operands, Tensor& output) {
  const Operation& operation = operands.node.operation;
  if (std::holds_alternative<op::ShapeOf>(operation)) {
    const Shape& shape = operands.input().dims();
    output.set_integers({shape.begin(), shape.end()});
  } else if (const auto* slice = std::get_if<op::Slice>(&operation)) {
    output.set_integers(sliced(*slice, operands));
  } else if (std::holds_alternative<op::Join>(operation)) {
    std::vector<std::int64_t> joined;
    for (std::size_t i = 0; operands.has_input(i); ++i) {
      for (const std::int64_t value : operands.input(i).integers()) joined.push_back(value);
    }
    output.set_integers(joined);
  } else if (is_reshape(operation)) {
    output.data = operands.input().data;
  }
  return output.data.has_value();
}

}  // namespace

Graph infer_and_fold(Graph graph) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    concerning(describe(node.source), [&] {
      const Shape shape = infer_shape(graph, node);
      Tensor& output = graph.tensors[node.output];
      if (output.shape && !agrees(*output.shape, shape)) {
        refuse("the file gives its output the shape {}, but it computes {}; export the model again",
               to_string(*output.shape), to_string(shape));
      }
      output.shape = shape;
      if (fold({graph, node}, output)) return;
      if (output.size() == 0) refuse("its output is empty; remove the layer");
      graph.nodes.push_back(node);
    });
  }
  return graph;
}

}  // namespace kilonet::compiler

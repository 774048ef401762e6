#include "quantise/ranges.hpp"

#include <cmath>

#include "catch.hpp"

namespace kilonet::compiler {
namespace {

TEST_CASE("logits reach as low as the logistic function's results tell apart") {
  Graph graph;
  const TensorId logits = graph.add({"", ElementType::kFloat32, {1}, {}, {}});
  const TensorId shares = graph.add(graph.tensors[logits]);
  graph.nodes = {{{}, {}, op::Unary{Function::kLogistic}, {logits}, {shares}}};
  for (const float most : {0.999F, 0.002F}) {
    Observations seen;
    seen.tensors[shares].histogram.add({most});
    const float least = 1 / (1 + std::exp(-useful_ranges(graph, seen)[logits].low));
    CHECK(least < most / 512);
    CHECK(least > most / 8192);
  }
}

}  // namespace
}  // namespace kilonet::compiler

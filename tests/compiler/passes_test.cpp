#include "passes/passes.hpp"

#include "catch.hpp"

namespace kilonet::compiler {
namespace {

struct Sketch {
  Graph graph;

  TensorId tensor(ElementType type, std::optional<Shape> shape) {
    graph.tensors.push_back({"", type, std::move(shape), {{1}}, {}});
    return graph.tensors.size() - 1;
  }
  TensorId input(const Shape& shape) {
    return graph.inputs.emplace_back(tensor(ElementType::kInt8, shape));
  }
  TensorId constant(const Shape& shape, const std::vector<std::int64_t>& values) {
    const TensorId id = tensor(ElementType::kInt8, shape);
    graph.tensors[id].set_integers(values);
    return id;
  }
  TensorId apply(const Operation& operation, const std::vector<TensorId>& inputs) {
    graph.nodes.push_back({{}, {}, operation, inputs, tensor(ElementType::kInt8, {})});
    return graph.nodes.back().output;
  }
  Graph simplified(const std::vector<TensorId>& outputs) {
    graph.outputs = outputs;
    return simplify(graph);
  }
};

}  // namespace

TEST_CASE("A Pad before a convolution") {
  Sketch sketch;
  const TensorId picture = sketch.input({1, 4, 4, 1});
  const TensorId paddings = sketch.constant({4, 2}, {0, 0, 1, 2, 3, 0, 0, 0});
  const auto convolved = [&](TensorId padded) {
    return sketch.apply(op::Conv{}, {padded, sketch.constant({1, 1, 1, 1}, {1})});
  };

  SECTION("folds into its window") {
    const Graph graph =
        sketch.simplified({convolved(sketch.apply(op::Pad{}, {picture, paddings}))});
    REQUIRE(graph.nodes.size() == 1);
    const SlidingWindow& window = std::get<op::Conv>(graph.nodes[0].operation).window;
    CHECK(window.rows.slide.padding == 1);
    CHECK(window.columns.slide.padding == 3);
    CHECK(graph.tensors[graph.outputs[0]].dims() == Shape{1, 7, 7, 1});
  }
  SECTION("stays if it pads with another value") {
    const TensorId padded = sketch.apply(op::Pad{}, {picture, paddings, sketch.constant({}, {5})});
    const Graph graph = sketch.simplified({convolved(padded)});
    REQUIRE(graph.nodes.size() == 2);
    CHECK(graph.nodes[1].inputs[0] == padded);
  }
  SECTION("stays for another reader") {
    const TensorId padded = sketch.apply(op::Pad{}, {picture, paddings});
    CHECK(sketch.simplified({convolved(padded), padded}).nodes.size() == 2);
  }
}

TEST_CASE("Shape arithmetic folds, and unread layers go") {
  Sketch sketch;
  const TensorId values = sketch.input({6});
  const TensorId unread = sketch.apply(op::Softmax{1}, {sketch.input({3, 2})});
  const TensorId shape = sketch.apply(op::ShapeOf{}, {unread});
  const Graph graph = sketch.simplified({sketch.apply(op::Reshape{}, {values, shape})});
  CHECK(graph.nodes.size() == 1);
  CHECK(graph.tensors[graph.outputs[0]].dims() == Shape{3, 2});
}

}  // namespace kilonet::compiler

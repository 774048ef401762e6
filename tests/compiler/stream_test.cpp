#include "passes/stream.hpp"

#include "builder/layers.hpp"
#include "catch.hpp"
#include "passes/passes.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// A channels-first model of 16 steps.
struct TimeSketch {
  Builder builder;
  Value input = builder.add_input({"", ElementType::kFloat32, {1, 2, 16}, {}, {}});

  Value conv(Value x) {
    builder.begin({1, "Conv", "conv"});
    return move_axis(convolve(move_axis(x, 1, -1),
                              {builder.floats({2, 3, 1, 2}, Floats(12, 1)), {}}, {{{3}}, {}}),
                     -1, 1);
  }

  /// The first run with an output, counted from 0, or the refusal.
  std::string streaming(Value output, bool length_is_open = false) {
    builder.add_output(output, "");
    try {
      const Graph graph = streamed(simplify(builder.finish()), {-1, 0, length_is_open}).graph;
      return std::to_string(graph.tensors[graph.outputs[0]].cadence.first);
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
  }
};

bool says(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("A Pad along time, before a channels-first convolution") {
  TimeSketch sketch;
  const auto padded = [&](int before, int after) {
    sketch.builder.begin({0, "Pad", "pad"});
    return sketch.builder.apply(op::Pad{{0, 0, before}, {0, 0, after}, 0}, {sketch.input});
  };
  SECTION("streams from the first run if it is causal") {
    CHECK(sketch.streaming(sketch.conv(padded(2, 0))) == "0");
  }
  SECTION("is refused by name if it is not") {
    CHECK(says(sketch.streaming(sketch.conv(padded(1, 1))), "\"pad\"): it pads"));
  }
}

TEST_CASE("A cut along time") {
  TimeSketch sketch;
  const Value steps = sketch.conv(sketch.input);
  const Value all_but_two = slice(steps, 2, {{}, -2});
  const Value last_but_two = slice(all_but_two, 2, {-1, {}});
  SECTION("waits for the window's end") { CHECK(sketch.streaming(last_but_two) == "15"); }
  SECTION("needs the window's length") {
    CHECK(says(sketch.streaming(last_but_two, true), "--input-shape"));
  }
  SECTION("needs none for the last step") {
    CHECK(sketch.streaming(slice(steps, 2, {-1, {}}), true) == "2");
  }
}

TEST_CASE("A pointwise layer streams into global pooling") {
  TimeSketch sketch;
  const Value steps =
      matmul(move_axis(sketch.input, 1, -1), sketch.builder.floats({2, 3}, Floats(6, 1)));
  CHECK(sketch.streaming(reduce(op::Reduce::Kind::kMean, steps, {1}, false)) == "15");
}

TEST_CASE("A layer that needs the whole window before any slides is named") {
  TimeSketch sketch;
  sketch.builder.begin({0, "Mean", "whole"});
  const Value mean = reduce(op::Reduce::Kind::kMean, sketch.input, {2}, true);
  CHECK(says(sketch.streaming(sketch.conv(sketch.input - mean)),
             "\"whole\"): it needs the whole window"));
}

}  // namespace kilonet::compiler

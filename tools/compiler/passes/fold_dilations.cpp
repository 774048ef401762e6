// The dilated result is put in the batch's order again. That Transpose later meets its inverse.
#include <algorithm>
#include <optional>

#include "builder/weighted.hpp"
#include "passes/recognise.hpp"
#include "passes/rewriter.hpp"
#include "passes/wiring.hpp"

namespace kilonet::compiler {
namespace {

/// A picture cut into blocks of `rows` by `columns`. Each place in a block is a picture of a batch.
struct Blocks {
  TensorId picture;
  int rows;
  int columns;

  Shape shape(PictureShape each) const {
    return {each.height, rows, each.width, columns, each.channels};
  }
  static op::Transpose to_batch() { return {{1, 3, 0, 2, 4}}; }
};

bool is_plain(const WindowAxis& axis) {
  return axis.slide.stride == 1 && axis.slide.dilation == 1 && !axis.is_padded();
}

std::optional<Blocks> blocks_read_by(const Node& node, const Wiring& wiring) {
  if (!is_one_of<op::Conv, op::Depthwise>(node.operation)) return {};
  const SlidingWindow& window = *window_of(node.operation);
  const Node* const transpose = wiring.made_by<op::Transpose>(node.inputs[0]);
  if (transpose == nullptr || !is_plain(window.rows) || !is_plain(window.columns)) return {};

  const Shape& batch = wiring[node.inputs[0]].shape;
  const Walk given =
      walk_of(std::get<op::Transpose>(transpose->operation), wiring[transpose->inputs[0]].shape)
          .joined();
  for (int rows = batch[0]; rows >= 1; --rows) {
    const Blocks blocks = {transpose->inputs[0], rows, batch[0] / rows};
    if (batch[0] % rows != 0 ||
        (window.columns.is_pointwise() && blocks.columns > 1 && batch.size() == 3))
      continue;
    const Walk wanted = walk_of(Blocks::to_batch(), blocks.shape(PictureShape::of(batch))).joined();
    if (wanted.shape == given.shape && wanted.strides == given.strides) return blocks;
  }
  return {};
}

Value dilated(Node node, Blocks blocks, Rewriter& rewriter, const Wiring& wiring) {
  const Tensor& batch = wiring[node.inputs[0]];
  const auto in = PictureShape::of(batch.shape);
  Shape whole = {1, in.height * blocks.rows, in.width * blocks.columns, in.channels};
  if (batch.rank() == 3) whole.erase(whole.begin() + 2);
  SlidingWindow& window = *window_of(node.operation);
  if (window.rows.slide.size > 1) window.rows.slide.dilation = blocks.rows;
  if (window.columns.slide.size > 1) window.columns.slide.dilation = blocks.columns;

  rewriter.stand_in_for(node);
  Weights weights = {rewriter[node.inputs[1]], {}};
  if (node.inputs.size() > 2) weights.bias = rewriter[node.inputs[2]];
  const Value x =
      rewriter.builder().reinterpret(reshape(rewriter[blocks.picture], whole), batch.scaling);
  const Value y = apply_weighted(node.operation, x, weights);
  return transpose(reshape(y, blocks.shape(PictureShape::of(wiring[node.output()].shape))),
                   Blocks::to_batch().order);
}

}  // namespace

Graph fold_dilations(Graph graph) {
  const Wiring wiring(graph);
  const auto folds = [&](const Node& node) { return blocks_read_by(node, wiring).has_value(); };
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), folds)) return graph;
  Rewriter rewriter(graph);
  for (const Node& node : graph.nodes) {
    if (const std::optional<Blocks> blocks = blocks_read_by(node, wiring)) {
      rewriter.define(node.output(), dilated(node, *blocks, rewriter, wiring));
    } else {
      rewriter.keep(node);
    }
  }
  return rewriter.finish();
}

}  // namespace kilonet::compiler

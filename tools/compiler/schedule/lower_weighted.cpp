// Dense and the convolutions: which layer computes them.
#include <algorithm>
#include <optional>

#include "kilonet/layers/depthwise_conv2d.hpp"
#include "kilonet/layers/expanding_dense.hpp"
#include "kilonet/layers/winograd_conv2d.hpp"
#include "schedule/lower.hpp"
#include "schedule/packing.hpp"
#include "schedule/spelling.hpp"

namespace kilonet::compiler {
namespace {

using detail::Panel;

/// A node's weights, ready for any layout.
class Weights {
 public:
  Weights(const Operands& operands, Activation activation, Target target)
      : operands_(operands),
        matrix_(matrices_of(operands).front()),
        activation_(activation),
        target_(target) {
    if (operands.input().type == ElementType::kInt8) int8_.emplace(operands, activation);
  }

  int depth() const { return matrix_.depth; }
  const std::optional<Filters>& int8() const { return int8_; }

  Packed as_matrix(int pixels) const {
    if (int8_) return pack_matrix(*int8_, {target_, pixels});
    return operands_.input().is_float() ? pack_floats(floats(), {target_, pixels})
                                        : pack_wide(wide(), {target_, pixels});
  }

  Packed as_taps() const {
    if (int8_) return pack_taps(*int8_, target_);
    if (!operands_.input().is_float()) return pack_wide_taps(wide(), target_);
    // A block holds all the outputs of its inputs, and at most 8.
    const int inputs = operands_.input().shape.back();
    const int multiplier = matrix_.channels / inputs;
    if (multiplier > 8) return pack_floats(floats(), {Target::kPortable});
    const int blocks = detail::divide_up(inputs, 8 / multiplier);
    return pack_floats(floats(), {target_}, multiplier * detail::divide_up(inputs, blocks));
  }

  /// Completes a layer that has its name and its geometry. Its window has so many `lines`.
  Layer complete(Layer layer, const Packed& packed, Feed feed, int lines) const {
    const Tensor& input = operands_.input();
    const Tensor& output = operands_.output();
    layer.arguments.insert(layer.arguments.begin() + 1, spell_weights(operands_));
    if (packed.family != "Plain") layer.arguments.push_back(packed.layout());
    layer.kernel = packed.family;
    layer.macs = std::int64_t{output.size()} * depth();
    layer.cost = cost_of({target_,
                          packed.family == "PlainTwice" ? "Plain" : packed.family,
                          packed.panel,
                          {matrix_.channels, depth()},
                          4 * static_cast<int>(packed.words.size()),
                          output.size() / matrix_.channels,
                          input.is_float(),
                          feed,
                          lines});
    layer.constants.add("padding", constant(input.zero_point(), input.type))
        .add("bounds",
             int8_ ? constant(int8_->bounds(), output.type) : bounds_constant(activation_, output))
        .add("weights", constant(packed.words));
    return layer;
  }

 private:
  FloatFilters floats() const {
    return {real_weights(operands_, matrix_), real_bias(operands_, matrix_)};
  }
  WideFilters wide() const { return {operands_, matrix_, operands_.output()}; }

  const Operands& operands_;
  WeightMatrix matrix_;
  Activation activation_;
  Target target_;
  std::optional<Filters> int8_;
};

/// One picture of a convolution. A picture of width 1 is a sequence.
struct Geometry {
  PictureShape in;
  PictureShape out;
  SlidingWindow window;

  static Geometry of(const Operands& operands, const SlidingWindow& window) {
    return {PictureShape::of(operands.input().shape), PictureShape::of(operands.output().shape),
            window};
  }

  bool is_padded() const {
    return detail::is_padded(window.rows.slide, in.height, out.height) ||
           detail::is_padded(window.columns.slide, in.width, out.width);
  }

  Layer layer(const Operands& operands, Panel panel) const {
    const bool along_time = in.width == 1 && window.columns.is_pointwise();
    Layer result = along_time ? simple_layer("Conv1D", operands, {in.height, in.channels},
                                             {out.height, out.channels})
                              : simple_layer("Conv2D", operands, in.dims(), out.dims());
    result.arguments.push_back(along_time ? spell(window.rows.slide) : spell(window));
    result.leads = {detail::conv_lead(
        window.rows.slide, window.columns.slide,
        {in.height, in.width, in.channels * bytes_of(operands.input().type)},
        {out.height, out.width, out.channels * bytes_of(operands.output().type)}, panel)};
    result.banding = {Banding::Way::kWindow, in.height, out.height, window.rows.slide};
    return result;
  }
};

/// Expanding the inputs costs as much as it saves for six blocks of channels.
Layer dense_layer(const Weights& weights, const Operands& operands, Spending spending) {
  const int depth = weights.depth();
  const int channels = operands.output().shape.back();
  const Packed packed = weights.as_matrix(1);
  const double saved = (channels / 4.0 - 6) * depth / 4 - 40;
  if (spending == Spending::kNothing || packed.family.rfind("Paired", 0) != 0 || depth % 4 != 0 ||
      saved <= 0)
    return weights.complete(simple_layer("Dense", operands, {depth}, {channels}), packed,
                            Feed::kInPlace, 1);
  Layer layer = weights.complete(simple_layer("ExpandingDense", operands, {depth}, {channels}),
                                 pack_with_one_stage(weights.int8().value()).value_or(packed),
                                 Feed::kInPlace, 1);
  layer.leads = {0};
  layer.workspace_bytes = detail::expanding_workspace_bytes(depth);
  layer.cost.per_pixel -= saved;
  return layer;
}

/// An expanded panel takes eight times the RAM of one patch.
Layer direct_layer(const Geometry& geometry, const Weights& weights, const Operands& operands,
                   Spending spending) {
  const auto& [in, out, window] = geometry;
  const Packed packed = weights.as_matrix(
      spending == Spending::kNothing && !operands.input().is_float() ? 1 : out.pixels());
  const int bytes = bytes_of(operands.input().type);
  const bool whole =
      detail::patches_are_whole(window.rows.slide, window.columns.slide, geometry.is_padded());
  const bool by_lines =
      packed.panel != Panel::kNone &&
      detail::fills_by_lines(window.columns.slide, in.channels * bytes, out.width);
  Layer layer = geometry.layer(operands, packed.panel);
  layer.workspace_bytes =
      detail::conv_workspace_bytes(weights.depth() * bytes, whole, packed.panel);
  const bool is_gathered = detail::gather_bytes(weights.depth() * bytes, whole, packed.panel) > 0;
  return weights.complete(layer, packed,
                          by_lines      ? Feed::kByLines
                          : is_gathered ? Feed::kGathered
                                        : Feed::kInPlace,
                          window.rows.slide.size);
}

std::optional<Layer> winograd_layer(const Geometry& geometry, const Weights& weights,
                                    const Operands& operands) {
  const detail::Slide columns = geometry.window.columns.slide;
  const int lines = geometry.window.rows.slide.size;
  if (columns.size != 3 || columns.span() != 3 || columns.stride != 1 ||
      geometry.in.channels % 4 != 0)
    return std::nullopt;
  const std::optional<Packed> packed = pack_winograd(weights.int8().value(), lines);
  if (!packed) return std::nullopt;
  Layer layer =
      weights.complete(geometry.layer(operands, packed->panel), *packed, Feed::kByLines, lines);
  layer.name = "WinogradConv2D";
  layer.workspace_bytes = detail::winograd_workspace_bytes(lines, geometry.in.channels);
  // A row is computed in whole spans.
  const int width = geometry.out.width;
  layer.cost.per_pixel *=
      detail::divide_up(width, detail::kSpanPixels) * detail::kSpanPixels / double(width);
  return layer;
}

/// With more columns of weights, all zero, so that the lines of a window are whole words.
std::optional<Layer> widened_layer(Geometry geometry, const Operands& operands,
                                   Activation activation, Tuning tuning) {
  detail::Slide& columns = geometry.window.columns.slide;
  const int line = columns.size * geometry.in.channels;
  if (line % 4 == 0 || columns.span() != columns.size) return std::nullopt;
  while (columns.size * geometry.in.channels % 4 != 0) ++columns.size;
  if (!detail::fills_by_lines(columns, geometry.in.channels, geometry.out.width))
    return std::nullopt;

  const Integers narrow = raw_weights(operands, matrices_of(operands).front());
  Integers wide;
  for (auto first = narrow.begin(); first != narrow.end(); first += line) {
    wide.insert(wide.end(), first, first + line);
    wide.resize(wide.size() + columns.size * geometry.in.channels - line);
  }
  Graph graph = graph_of(operands);
  graph.nodes[0].operation = op::Conv{geometry.window, activation};
  Tensor& weights = graph.tensors[1];
  weights.shape = {geometry.out.channels, geometry.window.rows.slide.size, columns.size,
                   geometry.in.channels};
  weights.set_integers(wide);
  const Operands widened = {graph, graph.nodes[0]};
  Layer layer =
      direct_layer(geometry, Weights(widened, activation, tuning.target), widened, tuning.spending);
  layer.inputs = {operands.node.inputs[0]};
  return layer;
}

Layer conv_layer(const Geometry& geometry, const Operands& operands, Activation activation,
                 Tuning tuning) {
  const Weights weights(operands, activation, tuning.target);
  if (geometry.out.pixels() == 1 && !geometry.is_padded() &&
      weights.depth() == size_of(geometry.in.dims()))
    return dense_layer(weights, operands, tuning.spending);

  Layer best = direct_layer(geometry, weights, operands, tuning.spending);
  if (!weights.int8() || best.kernel == "Plain" || tuning.target != Target::kCortexM4) return best;
  const auto consider = [&](std::optional<Layer> other) {
    if (!other || other->cost.whole() >= best.cost.whole()) return;
    other->macs = best.macs;
    best = *std::move(other);
  };
  if (tuning.spending != Spending::kNothing)
    consider(widened_layer(geometry, operands, activation, tuning));
  if (tuning.spending == Spending::kFlashAndRam)
    consider(winograd_layer(geometry, weights, operands));
  return best;
}

}  // namespace

/// Several rows of input are the steps of a convolution, which loads each weight once for four.
Layer lower(const op::Dense& dense, const Operands& operands, Tuning tuning) {
  const int channels = operands.output().shape.back();
  const int depth = operands.input(1).size() / channels;
  const int rows = operands.input().size() / depth;
  return conv_layer({{rows, 1, depth}, {rows, 1, channels}, {}}, operands, dense.activation,
                    tuning);
}

Layer lower(const op::Conv& conv, const Operands& operands, Tuning tuning) {
  return over_batch(
      conv_layer(Geometry::of(operands, conv.window), operands, conv.activation, tuning), operands);
}

/// On one input channel it is an ordinary convolution, which is faster.
Layer lower(const op::Depthwise& depthwise, const Operands& operands, Tuning tuning) {
  const Tensor& input = operands.input();
  const int channels = input.shape.back();
  if (channels == 1)
    return lower(op::Conv{depthwise.window, depthwise.activation}, operands, tuning);

  const Weights weights(operands, depthwise.activation, tuning.target);
  const auto [in, out, window] = Geometry::of(operands, depthwise.window);
  const Packed packed = weights.as_taps();
  const bool slides = packed.family == "Taps" &&
                      detail::can_slide(window.rows.slide, in.height, out.height) &&
                      detail::can_slide(window.columns.slide, in.width, out.width);
  Layer layer = window_layer("DepthwiseConv2D", operands, window);
  layer.lead_granule = input.type == ElementType::kInt8 ? channels : 1;
  layer.workspace_bytes =
      detail::depthwise_workspace_bytes(weights.depth(), channels * bytes_of(input.type));
  return over_batch(weights.complete(layer, packed, slides ? Feed::kSliding : Feed::kInPlace,
                                     window.rows.slide.size),
                    operands);
}

}  // namespace kilonet::compiler

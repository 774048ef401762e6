// Dense and the convolutions: which layer computes them.
#include "kilonet/layers/conv2d.hpp"
#include "kilonet/layers/depthwise_conv2d.hpp"
#include "schedule/lower.hpp"
#include "schedule/packing.hpp"
#include "schedule/spelling.hpp"

namespace kilonet::compiler {
namespace {

int depth_of(const Operands& operands) {
  return operands.input(1).size() / operands.output().shape.back();
}

FloatFilters float_filters(const Operands& operands) {
  const WeightMatrix matrix = matrices_of(operands).front();
  return {real_weights(operands, matrix), real_bias(operands, matrix)};
}

bool is_wide(const Operands& operands) { return operands.input().type == ElementType::kInt16; }

WideFilters wide_filters(const Operands& operands) {
  return {operands, matrices_of(operands).front(), operands.output()};
}

Packed pack(const Operands& operands, Activation activation, MatrixUse use) {
  if (operands.input().is_float()) return pack_floats(float_filters(operands), use);
  return is_wide(operands) ? pack_wide(wide_filters(operands), use)
                           : pack_matrix(Filters(operands, activation), use);
}

/// A block holds all the outputs of its inputs, and at most 8.
Packed pack_float_taps(const Operands& operands, Target target) {
  const int inputs = operands.input().shape.back();
  const int multiplier = operands.output().shape.back() / inputs;
  if (multiplier > 8) return pack_floats(float_filters(operands), {Target::kPortable});
  const int blocks = detail::divide_up(inputs, 8 / multiplier);
  return pack_floats(float_filters(operands), {target},
                     multiplier * detail::divide_up(inputs, blocks));
}

/// Completes a layer that has its name and its geometry.
Layer with_weights(Layer layer, const Operands& operands, Activation activation,
                   const Packed& packed) {
  const Tensor& output = operands.output();
  layer.arguments.insert(layer.arguments.begin() + 1, spell_weights(operands));
  if (packed.family != "Plain") layer.arguments.push_back(packed.layout());
  layer.kernel = packed.family;
  layer.macs = std::int64_t{output.size()} * depth_of(operands);

  layer.constants.add("padding", constant(operands.input().zero_point(), operands.input().type))
      .add("bounds", bounds_constant(activation, output))
      .add("weights", constant(packed.words));
  return layer;
}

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

  Layer layer(const Operands& operands) const {
    const bool along_time = in.width == 1 && window.columns.is_pointwise();
    Layer result = along_time ? simple_layer("Conv1D", operands, {in.height, in.channels},
                                             {out.height, out.channels})
                              : simple_layer("Conv2D", operands, in.dims(), out.dims());
    result.arguments.push_back(along_time ? spell(window.rows.slide) : spell(window));
    return result;
  }
};

Layer conv_layer(const Geometry& geometry, const Operands& operands, Activation activation,
                 Target target) {
  const auto& [in, out, window] = geometry;
  const int depth = depth_of(operands);
  const Packed packed = pack(operands, activation, {target, out.pixels()});
  if (out.pixels() == 1 && !geometry.is_padded() && depth == size_of(in.dims())) {
    return with_weights(simple_layer("Dense", operands, {depth}, {out.channels}), operands,
                        activation, packed);
  }
  const int in_bytes = bytes_of(operands.input().type);
  const int bytes = bytes_of(operands.output().type);
  const int row_lead =
      detail::row_lead(window.rows.slide, {in.height, in.width * in.channels * in_bytes},
                       {out.height, out.width * out.channels * bytes});
  const bool whole =
      detail::patches_are_whole(window.rows.slide, window.columns.slide, geometry.is_padded());
  Layer layer = geometry.layer(operands);
  layer.leads = {detail::conv_lead(row_lead, out.channels * bytes)};
  layer.workspace_bytes = detail::conv_workspace_bytes(depth * in_bytes, whole, packed.panel);
  return with_weights(layer, operands, activation, packed);
}

}  // namespace

/// Several rows of input are the steps of a convolution, which loads each weight once for four.
Layer lower(const op::Dense& dense, const Operands& operands, Target target) {
  const int depth = depth_of(operands);
  const int rows = operands.input().size() / depth;
  return conv_layer({{rows, 1, depth}, {rows, 1, operands.output().shape.back()}, {}}, operands,
                    dense.activation, target);
}

Layer lower(const op::Conv& conv, const Operands& operands, Target target) {
  return over_batch(
      conv_layer(Geometry::of(operands, conv.window), operands, conv.activation, target), operands);
}

/// On one input channel it is an ordinary convolution, which is faster.
Layer lower(const op::Depthwise& depthwise, const Operands& operands, Target target) {
  const Tensor& input = operands.input();
  const int channels = input.shape.back();
  if (channels == 1)
    return lower(op::Conv{depthwise.window, depthwise.activation}, operands, target);

  const Packed packed = input.is_float() ? pack_float_taps(operands, target)
                        : is_wide(operands)
                            ? pack_wide_taps(wide_filters(operands), target)
                            : pack_taps(Filters(operands, depthwise.activation), target);
  Layer layer = window_layer("DepthwiseConv2D", operands, depthwise.window);
  layer.lead_granule = input.type == ElementType::kInt8 ? channels : 1;
  layer.workspace_bytes =
      detail::depthwise_workspace_bytes(depth_of(operands), channels * bytes_of(input.type));
  return over_batch(with_weights(layer, operands, depthwise.activation, packed), operands);
}

}  // namespace kilonet::compiler

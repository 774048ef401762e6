// The layers without weights whose outputs each depend on several inputs.
#include <algorithm>
#include <cmath>

#include "integers/rescaling.hpp"
#include "integers/tables.hpp"
#include "kilonet/layers/pool2d.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// A layer that works along the last axis, in place.
Layer layer_of_runs(const std::string& name, const Operands& operands) {
  const Tensor& in = operands.input();
  if (in.type == ElementType::kInt16 && in.shape.back() > (1 << 15)) {
    refuse("a sum of {} values can overflow in 16 bits; use float32", in.shape.back());
  }
  const Shape shape = {in.size() / in.shape.back(), in.shape.back()};
  Layer layer = simple_layer(name, operands, shape, shape);
  if (operands.output().bytes() == in.bytes()) layer.leads = {0};
  return layer;
}

}  // namespace

Layer lower(const op::Pool& pool, const Operands& operands) {
  require_same_scaling(operands);
  const auto in = PictureShape::of(operands.input().shape);
  if (pool.average && !operands.input().is_float()) {
    require_room_for_sum(operands.input(), std::min(pool.window.rows.slide.size, in.height) *
                                               std::min(pool.window.columns.slide.size, in.width));
  }
  Layer layer = window_layer(pool.average ? "AveragePool2D" : "MaxPool2D", operands, pool.window);
  layer.constants.add("bounds", bounds_constant(pool.activation, operands.output()));
  layer.workspace_bytes = detail::pool_workspace_bytes(pool.average, in.channels);
  const auto out = PictureShape::of(operands.output().shape);
  const auto& [rows, columns] = pool.window;
  layer.cost =
      cost_of_values(out.pixels(), in.channels * (4 + rows.slide.size * columns.slide.size), 2);
  if (out.pixels() == 1 && rows.slide.size - rows.slide.padding >= in.height &&
      columns.slide.size - columns.slide.padding >= in.width) {
    layer.banding = {Banding::Way::kSums, in.height, in.height, {}, 4 * in.channels};
    layer.cost = cost_of_values(in.pixels(), in.channels, 1.5);
  }
  return over_batch(layer, operands);
}

Layer lower(const op::Reduce& reduce, const Operands& operands) {
  using Reduction = op::Reduce::Kind;
  const Tensor& input = operands.input();
  const Tensor& output = operands.output();
  Shape in;
  Shape out;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.shape[axis] == 1) continue;
    in.push_back(input.shape[axis]);
    out.push_back(output.shape[axis]);
  }
  Layer layer = simple_layer(reduce.kind == Reduction::kMax ? "ReduceMax" : "Mean", operands,
                             with_rank(in, 2), with_rank(out, 2));
  layer.leads = {0};
  layer.workspace_bytes = detail::reduce_workspace_bytes(output.size());
  const int rows = with_rank(in, 2)[0];
  layer.banding = {Banding::Way::kSums, rows, rows, {}, layer.workspace_bytes};
  layer.cost = cost_of_values(rows, input.size() / rows, 2);
  if (reduce.kind == Reduction::kMax) {
    require_same_scaling(operands);
  } else if (input.is_float()) {
    const int count = reduce.kind == Reduction::kMean ? input.size() / output.size() : 1;
    layer.constants.add("factor", constant(1 / static_cast<float>(count)));
  } else {
    const auto stage = mean_stage(reduce, operands);
    layer.constants.add("bias", constant(stage.bias)).add("rescale", constant(stage.rescale));
  }
  return layer;
}

Layer lower(const op::MatMul& /*product*/, const Operands& operands) {
  const Tensor& a = operands.input(0);
  const Tensor& b = operands.input(1);
  const Tensor& output = operands.output();
  Layer layer = simple_layer("MatMul", operands, a.shape, output.shape);
  layer.arguments.insert(layer.arguments.begin() + 1, spell_tensor(b, b.shape));
  layer.inputs = operands.node.inputs;
  layer.macs = std::int64_t{output.size()} * a.shape[2];
  layer.cost = cost_of_values(output.size(), a.shape[2], 5);
  if (output.is_float()) return layer;

  if (a.shape[2] > 1 << 15) refuse("a sum of {} products can overflow; use float32", a.shape[2]);
  const double factor = double(a.scale() * b.scale()) / double(output.scale());
  layer.constants.add("a_zero_point", constant(a.zero_point()))
      .add("b_zero_point", constant(b.zero_point()));
  if (a.type == ElementType::kInt16 && output.type == a.type) {
    const auto [mantissa, shift, zero_point] = wide_rescale(factor, output, a.is_q() && b.is_q());
    layer.constants.add("output",
                        braced({constant(mantissa), constant(shift), constant(zero_point)}));
  } else if (output.type == ElementType::kInt32 && factor == 1) {
    layer.constants.add("output", constant(Rescale{kUnchanged, output.zero_point()}));
  } else {
    layer.constants.add("output", constant(rescale_to(output, factor)));
  }
  return layer;
}

Layer lower(const op::ArgMax& search, const Operands& operands) {
  const int rows = operands.output().size();
  return simple_layer(search.least ? "ArgMin" : "ArgMax", operands,
                      {rows, operands.input().shape.back()}, {rows});
}

Layer lower(const op::Softmax& softmax, const Operands& operands) {
  Layer layer = layer_of_runs("Softmax", operands);
  const Tensor& input = operands.input();
  if (input.type == ElementType::kInt8) {
    if (operands.output().type != input.type && input.shape.back() >= 4096)
      refuse("a sum over {} classes can overflow; give it an int8 output", input.shape.back());
    layer.constants.add(
        "exponentials",
        constant(softmax_table(softmax.beta, input, operands.output()), ElementType::kInt32));
  } else if (!input.is_float() && !input.is_q()) {
    const auto [mantissa, exponent] = softmax_multiplier(softmax.beta, input, operands.output());
    layer.constants.add("mantissa", constant(mantissa)).add("exponent", constant(exponent));
  }
  return layer;
}

Layer lower(const op::LogSoftmax& /*softmax*/, const Operands& operands) {
  Layer layer = layer_of_runs("LogSoftmax", operands);
  const auto [multiplier, radius] = log_softmax_argument(operands.input(), operands.output());
  layer.constants.add("to_argument", constant(multiplier)).add("radius", constant(radius));
  return layer;
}

Layer lower(const op::L2Norm& /*normalise*/, const Operands& operands) {
  const Tensor& input = operands.input();
  require_output(operands.output(), 128, 0);
  if (input.shape.back() > 1 << 15)
    refuse("a sum of {} squares can overflow; use float32", input.shape.back());
  Layer layer = layer_of_runs("UnitLength", operands);
  layer.constants.add("zero_point", constant(input.zero_point()))
      .add("early_bits", constant(input.rounds_as_uint8() ? 7 : 0));
  return layer;
}

Layer lower(const op::LayerNorm& normalise, const Operands& operands) {
  Layer layer = layer_of_runs("Normalise", operands);
  const Tensor& input = operands.input();
  if (input.is_float()) {
    layer.constants.add("epsilon", constant(normalise.epsilon));
  } else {
    const double steps =
        std::pow(input.shape.back() / double(input.scale()), 2) * double(normalise.epsilon);
    const auto epsilon = static_cast<std::uint64_t>(std::clamp(steps, 1.0, 0x1p60));
    layer.constants.add("epsilon", constant(std::vector{static_cast<Word>(epsilon),
                                                        static_cast<Word>(epsilon >> 32)}));
  }
  return layer;
}

}  // namespace kilonet::compiler

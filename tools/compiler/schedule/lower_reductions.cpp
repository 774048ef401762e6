// The layers without weights whose outputs each depend on several inputs.
#include "kilonet/layers/pool2d.hpp"
#include "quantise/rescaling.hpp"
#include "quantise/tables.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// A layer that works along the last axis, in place.
Layer layer_of_runs(const std::string& name, const Operands& operands) {
  const Tensor& in = operands.input();
  const Shape shape = {in.size() / in.shape.back(), in.shape.back()};
  Layer layer = simple_layer(name, operands, shape, shape);
  layer.leads = {0};
  return layer;
}

}  // namespace

Layer lower(const op::Pool& pool, const Operands& operands) {
  require_same_scaling(operands);
  const auto in = PictureShape::of(operands.input().shape);
  if (pool.average && in.pixels() > INT32_MAX / 255)
    refuse("its sums can overflow; pool in stages");
  Layer layer = window_layer(pool.average ? "AveragePool2D" : "MaxPool2D", operands, pool.window);
  const int value_bytes = bytes_of(operands.output().type);
  layer.constants = {
      {bounds_field(pool.activation, operands.output())}, 2 * value_bytes, value_bytes};
  layer.workspace_bytes = detail::pool_workspace_bytes(pool.average, in.channels);
  return over_batch(layer, operands);
}

Layer lower(const op::Reduce& reduce, const Operands& operands) {
  using Kind = op::Reduce::Kind;
  const Tensor& input = operands.input();
  const Tensor& output = operands.output();
  Shape in;
  Shape out;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input.shape[axis] == 1) continue;
    in.push_back(input.shape[axis]);
    out.push_back(output.shape[axis]);
  }
  Layer layer = simple_layer(reduce.kind == Kind::kMax ? "ReduceMax" : "Mean", operands,
                             with_rank(in, 2), with_rank(out, 2));
  layer.leads = {0};
  layer.workspace_bytes = detail::reduce_workspace_bytes(output.size());
  if (reduce.kind == Kind::kMax) {
    require_same_scaling(operands);
  } else if (input.is_float()) {
    const int count = reduce.kind == Kind::kMean ? input.size() / output.size() : 1;
    layer.constants = Constants::like<float>({{"factor", spell(1 / static_cast<float>(count))}});
  } else {
    const auto stage = mean_stage(input, output);
    layer.constants = Constants::like<decltype(stage)>(
        {{"bias", std::to_string(stage.bias)}, {"rescale", spell(stage.rescale)}});
  }
  return layer;
}

Layer lower(const op::Softmax& softmax, const Operands& operands) {
  Layer layer = layer_of_runs("Softmax", operands);
  if (operands.input().is_float()) return layer;
  layer.constants = Constants::like<std::int32_t[256]>({table_field(
      "exponentials", softmax_table(softmax.beta, operands.input(), operands.output()))});
  return layer;
}

Layer lower(const op::Normalise& normalise, const Operands& operands) {
  Layer layer = layer_of_runs("Normalise", operands);
  layer.constants = Constants::like<float>({{"epsilon", spell(normalise.epsilon)}});
  return layer;
}

}  // namespace kilonet::compiler

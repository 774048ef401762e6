// SVDF. Each filter weighs the input's features and remembers its last results. Each unit weighs
// the memories of `rank` filters.
#include "import/tflite/reader.hpp"
#include "import/tflite/sums.hpp"

namespace kilonet::compiler {
namespace {

/// A clamp divides the scales in float, as this kernel does. Its bounds are those of the type,
/// which TFLite Micro applies before it adds the zero point.
Value rescaled(Value sums, const Tensor& like, bool bounds_steps) {
  const auto [low, high] = limits_of(like.type);
  const float reach = bounds_steps ? like.scale() : INFINITY;
  const op::Unary clamp = {Function::kClamp, reach * static_cast<float>(low),
                           reach * static_cast<float>(high)};
  return sums.builder().apply_as(like, clamp, {sums});
}

/// The newest memories, [batch, filters].
Value filtered(Value x, Value weights, const Tensor& state) {
  if (x->is_float()) return apply_weighted(op::Dense{}, x, {weights, {}});
  require_type(weights.tensor(), {ElementType::kInt8});
  require_symmetric(weights.tensor());
  return rescaled(sums_of_products(unsqueeze(x, {0}), unsqueeze(weights, {0}), {}), state, true);
}

}  // namespace

Values read_svdf(const OperatorReader& reader) {
  const auto& options = reader.options<tflite::SVDFOptions>();
  reader.compute_narrow();
  const Value x = reader.input();
  const Value time = x->is_float() ? reader.weights(2, 0) : reader.input(2);
  const Value state = reader.variable(4);
  if (x->is_float()) {
    require_type(state.tensor(), {x->type});
  } else {
    require_type(state.tensor(), {ElementType::kInt8, ElementType::kInt16});
    require_type(time.tensor(), {state->type});
    require_symmetric(time.tensor());
  }
  if (x->rank() != 2 || time->rank() != 2 || options.rank() < 1 ||
      time.dim(0) % options.rank() != 0)
    refuse("its rank {} does not suit its shapes; export the model again", options.rank());
  const int batch = x.dim(0);
  const int units = time.dim(0) / options.rank();

  const Value older = slice(reshape(state, {batch, time.dim(0), time.dim(1)}), 2, {1, {}});
  const Value newest = filtered(x, reader.weights(1, 0), state.tensor());
  const Value memories = concat({older, reshape(newest, {batch, time.dim(0), 1})}, 2);
  reader.update(4, reshape(memories, state->shape));

  const Value by_unit = transpose(reshape(memories, {batch, units, kOpen}), {1, 0, 2});
  const Value weights = reshape(time, {units, 1, kOpen});
  std::optional<Value> bias;
  if (reader.has_input(3)) bias = reshape(reader.bias(3), {units, 1, 1});
  const auto by_batch = [&](Value y) { return transpose(reshape(y, {units, batch}), {1, 0}); };
  // No integer kernel of TFLite applies the activation.
  if (!x->is_float())
    return {by_batch(rescaled(sums_of_products(by_unit, weights, bias), reader.output(), false))};
  const Value sums = reader.builder().apply(op::MatMul{}, {by_unit, weights});
  return {by_batch(activated(bias ? sums + *bias : sums, options.activation()))};
}

}  // namespace kilonet::compiler

// Keras's layers and operations that normalise.
#include <algorithm>

#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

/// The least divisor, where Keras is given no epsilon.
constexpr float kBackendEpsilon = 1e-7F;

Axes axes_of(Call& call) { return call.has("axis") ? call.integers("axis") : Axes{-1}; }

Values read_batch_normalisation(Call& call) {
  const std::optional<Value> gain = call.weight_if("scale");
  const std::optional<Value> offset = call.weight_if("center");
  const Value mean = call.weight();
  const Value spread = reciprocal(power(call.weight() + call.number("epsilon", 1e-3F), 0.5F));
  const Value factor = gain ? *gain * spread : spread;
  const Value shift = offset ? with_term(*offset - mean * factor, *offset, constant_like(mean, 1))
                             : with_term(-(mean * factor), mean, -factor);
  const Value x = call.x();
  return {x * along(factor, x, axes_of(call)) + along(shift, x, axes_of(call))};
}

/// With the next weights, as far as the options scale and center ask for them.
Value scaled_and_centred(Call& call, Value y, const Axes& axes) {
  if (const std::optional<Value> gain = call.weight_if("scale")) y = y * along(*gain, y, axes);
  if (const std::optional<Value> offset = call.weight_if("center")) y = y + along(*offset, y, axes);
  return y;
}

/// x / sqrt(mean(spread * spread) + epsilon), times the next weights.
Value scaled_by_root(Call& call, Value x, Value spread, float epsilon) {
  const Value square = reduce(Reduction::kMean, spread * spread, axes_of(call), true);
  return x / power(square + epsilon, 0.5F) * along(call.weight(), x, axes_of(call));
}

/// Despite its name, rms_scaling divides by the standard deviation.
Values read_layer_normalisation(Call& call) {
  const Axes axes = axes_of(call);
  const Value x = call.x();
  const float epsilon = call.number("epsilon", 1e-3F);
  if (!call.flag("rms_scaling", false))
    return {scaled_and_centred(call, layer_norm(x, axes, epsilon), axes)};
  for (const char* overruled : {"scale", "center"}) call.find(overruled);
  return {scaled_by_root(call, x, x - reduce(Reduction::kMean, x, axes, true), epsilon)};
}

/// Keras lets its scale broadcast, so it must lie on the last axes.
Values read_rms_normalisation(Call& call) {
  const Value x = call.x();
  for (const int axis : axes_of(call)) {
    if (x->rank() - resolve_axis(axis, x->rank()) > static_cast<int>(axes_of(call).size()))
      refuse("its axis {} is not supported; use the last axes", axis);
  }
  return {scaled_by_root(call, x, x, call.number("epsilon", 1e-6F))};
}

Values read_group_normalisation(Call& call) {
  const int axis = call.integer("axis", -1);
  const Value x = move_axis(call.x(), axis, 1);
  const int stated = call.integer("groups", 32);
  const int groups = stated == -1 ? x.dim(1) : stated;
  if (groups < 1 || x.dim(1) % groups != 0)
    refuse("its groups do not divide its {} channels; check the input's shape", x.dim(1));
  const Value y =
      layer_norm(reshape(x, {x.dim(0), groups, kOpen}), {2}, call.number("epsilon", 1e-3F));
  return {scaled_and_centred(call, move_axis(reshape(y, x->shape), 1, axis), {axis})};
}

Values read_unit_normalisation(Call& call) {
  return {with_unit_length(call.x(), axes_of(call), call.is_keras_3() ? 1e-24F : 1e-12F)};
}

Values read_normalise(Call& call) {
  call.require("order", 2);
  const float epsilon = call.number("epsilon", kBackendEpsilon);
  return {with_unit_length(call.x(), given_or_all_axes(call), epsilon * epsilon)};
}

Values read_l2_normalise(Call& call) {
  return {with_unit_length(call.x(), given_or_all_axes(call), call.number("epsilon", 1e-12F))};
}

/// Values that lack the first of `axes`, or have one value for an axis, repeat along it.
Value repeated_along(Value values, Value x, Axes axes) {
  for (int& axis : axes) axis = resolve_axis(axis, x->rank());
  std::sort(axes.begin(), axes.end());
  const Shape kept = permuted(x->shape, axes);
  const bool is_whole = values->size() == 1 || values->size() == size_of(kept);
  return along(is_whole ? values : broadcast(values, kept), x, axes);
}

/// An adapted layer has weights: the mean, the variance and a count.
Values read_normalisation(Call& call) {
  const auto statistic = [&](const char* key) {
    const std::optional<Tensor> given = call.numbers(key);
    return repeated_along(given ? call.builder().declare(*given) : call.weight(), call.x(),
                          call.integers("axis"));
  };
  const Value mean = statistic("mean");
  const Value deviation =
      map({Function::kClamp, kBackendEpsilon, INFINITY}, power(statistic("variance"), 0.5F));
  if (!call.has("mean")) call.weight();
  return {call.flag("invert", false) ? call.x() * deviation + mean
                                     : (call.x() - mean) * reciprocal(deviation)};
}

/// Keras casts the input, the scale and the offset to the layer's type.
Values read_rescaling(Call& call) {
  const std::string type = call.type_name();
  if (type.find("int") != std::string::npos)
    refuse("its dtype {} is not supported; use float32", literal(type));
  Value y = call.x();
  if (const std::optional<Tensor> scale = call.numbers("scale"))
    y = y * call.builder().declare(*scale);
  const std::optional<Tensor> offset = call.numbers("offset");
  return {!offset || offset->floats() == Floats{0} ? y : y + call.builder().declare(*offset)};
}

}  // namespace

Value with_unit_length(Value x, const Axes& axes, float least_square) {
  const Value square = reduce(Reduction::kSum, x * x, axes, true);
  return x / power(map({Function::kClamp, least_square, INFINITY}, square), 0.5F);
}

KerasEntries keras_normalisations() {
  return {
      {"BatchNormalization", read_batch_normalisation,
       "folded into a layer beside it where that is exact"},
      {"GroupNormalization", read_group_normalisation},
      {"LayerNormalization", read_layer_normalisation},
      {"Normalization", read_normalisation},
      {"RMSNormalization", read_rms_normalisation},
      {"Rescaling", read_rescaling},
      {"UnitNormalization", read_unit_normalisation},
      {"ops.Normalize", read_normalise, "of order 2"},
      {"tf.math.l2_normalize", read_l2_normalise},
  };
}

}  // namespace kilonet::compiler

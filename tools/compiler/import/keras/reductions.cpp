// The operations of Keras 3 and the functions of TensorFlow that sum or compare along axes.
#include "builder/einsum.hpp"
#include "import/keras/call.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

Value sum(Value x, const Axes& axes, bool keep) { return reduce(Reduction::kSum, x, axes, keep); }
Value greatest(Value x, const Axes& axes, bool keep) {
  return reduce(Reduction::kMax, x, axes, keep);
}
Value mean(Value x, const Axes& axes, bool keep) { return reduce(Reduction::kMean, x, axes, keep); }

Value product(Value x, const Axes& axes, bool keep) {
  return reduce_pairwise(op::Binary::Kind::kMul, x, axes, keep);
}

Value variance(Value x, const Axes& axes, bool keep) {
  return mean(power(x - mean(x, axes, true), 2), axes, keep);
}

Value deviation(Value x, const Axes& axes, bool keep) {
  return power(variance(x, axes, keep), 0.5F);
}

Value log_sum_exp(Value x, const Axes& axes, bool keep) {
  const Value peak = greatest(x, axes, true);
  const Value rest = map({Function::kLog}, sum(map({Function::kExp}, x - peak), axes, keep));
  return rest + reshape(peak, rest->shape);
}

using Reduce = Value (*)(Value, const Axes&, bool);

Value reduced(Call& call, Reduce how, Value x) {
  return how(x, given_or_all_axes(call), call.flag("keepdims", false));
}

/// Truth values are counted in whole numbers.
template <Reduce How>
Values read_of_operand(Call& call) {
  const bool counts =
      How == sum && call.tensor()->has_format_of(boolean_format()) && call.is_keras_3();
  const Value y = reduced(call, How, call.operand());
  return {counts ? cast(y, ElementType::kInt32) : y};
}

/// TensorFlow would round the mean of whole numbers.
template <Reduce How>
Values read_of_real(Call& call) {
  if (call.layer().is_tensorflow() && !call.tensor()->is_float())
    refuse("it is not supported for whole numbers; cast them to float32");
  return {reduced(call, How, call.x())};
}

Values read_any(Call& call) {
  return {call.boolean(reduced(call, greatest, truth_of(call.operand())))};
}

Values read_all(Call& call) {
  return {call.boolean(logical_not(reduced(call, greatest, logical_not(call.operand()))))};
}

Values read_moments(Call& call) {
  call.find("synchronized");
  const Axes axes = call.integers("axes");
  const bool keep = call.flag("keepdims", false);
  return {mean(call.x(), axes, keep), variance(call.x(), axes, keep)};
}

/// With an order, two axes would be a matrix.
Values read_norm(Call& call) {
  const Value x = call.x();
  const bool is_named = !call.has("ord") || call.is_text("ord");
  if (is_named && call.text("ord", "fro") != "fro") call.require("ord", "euclidean");
  const float order = is_named ? 2 : call.number("ord", 2);
  if (!is_named && ((order != 1 && order != 2) || given_or_all_axes(call).size() != 1))
    refuse("its ord is not supported here; use 1 or 2 along one axis");
  return {order == 1 ? reduced(call, sum, map({Function::kAbs}, x))
                     : power(reduced(call, sum, x * x), 0.5F)};
}

/// Without an axis, Keras 3 flattens its input, and TensorFlow takes the first.
Value along_one_axis(Call& call) {
  return call.has("axis") || !call.is_keras_3() ? call.operand() : reshape(call.operand(), {kOpen});
}

template <bool Least>
Values read_arg_max(Call& call) {
  const int axis = call.integer("axis", 0);
  Value y = arg_max(along_one_axis(call), axis, Least);
  if (call.flag("keepdims", false))
    y = call.has("axis") ? unsqueeze(y, {axis}) : reshape(y, Shape(call.tensor()->rank(), 1));
  return {call.cast_to(call.text("output_type", call.is_keras_3() ? "int32" : "int64"), y)};
}

Values read_running_sum(Call& call) {
  const Value x = along_one_axis(call);
  return {running_sum(
      call.has("dtype") ? call.computable(call.cast_to(call.text("dtype", ""), x)) : x,
      call.integer("axis", 0), call.flag("exclusive", false), call.flag("reverse", false))};
}

Values read_matmul(Call& call) {
  const auto factor = [&](const char* key, const std::string& letter) {
    const bool adjoint = call.flag("adjoint_" + letter, false);
    const bool turns = call.flag("transpose_" + letter, false) || adjoint;
    return turns ? move_axis(call.operand(key), -1, -2) : call.operand(key);
  };
  const Values factors = call.alike({factor("inputs", "a"), factor("b", "b")});
  if (factors[0]->rank() == 0 || factors[1]->rank() == 0 ||
      (call.layer().kind() == "Dot" && factors[1]->rank() > 2))
    refuse("it is not supported for inputs of these ranks; use einsum");
  return {matmul(factors[0], factors[1])};
}

Values read_einsum(Call& call) {
  return {einsum(call.text("subscripts", ""), call.alike(call.inputs()))};
}

}  // namespace

Axes given_or_all_axes(Call& call) {
  return call.has("axis") ? call.integers("axis") : axes_between(0, call.tensor()->rank());
}

KerasEntries keras_reductions() {
  return {
      {"ops.All tf.math.reduce_all", read_all},
      {"ops.Amax ops.Max tf.math.reduce_max tf.raw_ops.Max", read_of_operand<greatest>, "", "axis"},
      {"ops.Amin ops.Min tf.math.reduce_min", read_of_operand<reduce_min>},
      {"ops.Any tf.math.reduce_any", read_any},
      {"ops.Argmax tf.math.argmax", read_arg_max<false>},
      {"ops.Argmin tf.math.argmin", read_arg_max<true>},
      {"ops.Cumsum tf.math.cumsum", read_running_sum},
      {"ops.Dot", read_matmul, "with a vector or a matrix", "b"},
      {"ops.Einsum", read_einsum},
      {"ops.Logsumexp tf.math.reduce_logsumexp", read_of_real<log_sum_exp>},
      {"ops.Matmul tf.linalg.matmul", read_matmul, "", "b"},
      {"ops.Mean tf.math.reduce_mean tf.raw_ops.Mean", read_of_real<mean>, "", "axis"},
      {"ops.Moments tf.nn.moments", read_moments},
      {"ops.Norm tf.compat.v1.norm tf.norm", read_norm, "of order 1 or 2, or Frobenius"},
      {"ops.Prod tf.math.reduce_prod", read_of_operand<product>},
      {"ops.Std tf.math.reduce_std", read_of_real<deviation>},
      {"ops.Sum tf.math.reduce_sum tf.raw_ops.Sum", read_of_operand<sum>, "", "axis"},
      {"ops.Var tf.math.reduce_variance", read_of_real<variance>},
  };
}

}  // namespace kilonet::compiler

#include "graph/layers.hpp"

#include <algorithm>
#include <utility>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

Value scalar(Value beside, float value) { return beside.builder().floats({}, {value}); }

/// In order, and each once.
Axes resolved(Axes axes, Value x) {
  for (int& axis : axes) axis = resolve_axis(axis, x->rank());
  std::sort(axes.begin(), axes.end());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

/// Applies an operation of the last axis to `axes` together.
Value over_axes(const Operation& operation, Value x, const Axes& axes) {
  const Axes inner = resolved(axes, x);
  Axes order;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (std::count(inner.begin(), inner.end(), axis) == 0) order.push_back(axis);
  }
  Shape rows = permuted(x->shape, order);
  rows.push_back(size_of(permuted(x->shape, inner)));
  order.insert(order.end(), inner.begin(), inner.end());
  const Value result = x.builder().apply(operation, {reshape(transpose(x, order), rows)});
  return transpose(reshape(result, permuted(x->shape, order)), inverse(order));
}

}  // namespace

Value combine(const op::Binary& binary, Value a, Value b) {
  const int rank = std::max(a->rank(), b->rank());
  return a.builder().apply(
      binary, {reshape(a, with_rank(a->shape, rank)), reshape(b, with_rank(b->shape, rank))});
}

Value operator+(Value a, Value b) { return combine({Kind::kAdd}, a, b); }
Value operator-(Value a, Value b) { return combine({Kind::kSub}, a, b); }
Value operator*(Value a, Value b) { return combine({Kind::kMul}, a, b); }
Value operator/(Value a, Value b) { return combine({Kind::kDiv}, a, b); }
Value operator+(Value a, float b) { return b == 0 ? a : a + scalar(a, b); }
Value operator*(Value a, float b) { return b == 1 ? a : a * scalar(a, b); }
Value operator-(Value a) { return a->is_index() ? a * a.builder().integers({}, {-1}) : a * -1.0F; }
Value reciprocal(Value x) { return scalar(x, 1) / x; }

Value map(const op::Unary& unary, Value x) {
  return unary.function == Function::kIdentity ? x : x.builder().apply(unary, {x});
}

Value relu(Value x) { return map({Function::kClamp, 0, INFINITY}, x); }
Value mish(Value x) { return x * map({Function::kTanh}, map({Function::kSoftplus}, x)); }

Value power(Value x, float exponent) {
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  return map({exponent == 0.5F ? Function::kSqrt : Function::kPower, exponent}, x);
}

Value cast(Value x, ElementType type) {
  if (x->type == type) return x;
  Tensor result = {x->name, type, x->shape, {}, {}};
  if (type == ElementType::kFloat32) {
    x.builder().produce(result);
    return x.builder().apply(op::Unary{Function::kIdentity}, {x});
  }
  Integers values = x->is_float() ? Integers() : x->integers();
  for (const float value : x->is_float() ? x->floats() : Floats()) {
    if (!(std::abs(value) < 0x1p62F)) refuse("{} is no integer; export the model again", value);
    values.push_back(static_cast<std::int64_t>(value));
  }
  result.set_integers(values);
  return x.builder().declare(result);
}

Value reduce(op::Reduce::Kind kind, Value x, const Axes& axes, bool keep_axes) {
  const Value result = x.builder().apply(op::Reduce{kind, resolved(axes, x)}, {x});
  return keep_axes || axes.empty() ? result : squeeze(result, axes);
}

Value reduce_min(Value x, const Axes& axes, bool keep_axes) {
  return -reduce(op::Reduce::Kind::kMax, -x, axes, keep_axes);
}

Value product_of(Value x, bool keep_axis) {
  if (x->rank() != 1) refuse("it is supported only for computing sizes; replace the layer");
  const int product = size_of(to_ints(x->integers()));
  return cast(x.builder().integers(keep_axis ? Shape{1} : Shape{}, {product}), x->type);
}

Value softmax(Value x, const Axes& axes) { return over_axes(op::Softmax{}, x, axes); }

Value log_softmax(Value x, const Axes& axes) {
  const Value shifted = x - reduce(op::Reduce::Kind::kMax, x, axes, true);
  const Value sum = reduce(op::Reduce::Kind::kSum, map({Function::kExp}, shifted), axes, true);
  return shifted - map({Function::kLog}, sum);
}

Value normalise(Value x, const Axes& axes, float epsilon) {
  return over_axes(op::Normalise{epsilon}, x, axes);
}

Value along(Value values, Value x, const Axes& axes) {
  Shape shape(x->rank(), 1);
  for (const int axis : resolved(axes, x)) shape[axis] = x.dim(axis);
  return values->size() == 1 ? reshape(values, {}) : reshape(values, shape);
}

Value matmul(Value a, Value b) {
  if (b->rank() == 1) return squeeze(matmul(a, unsqueeze(b, {1})), {-1});
  if (b->data && b->size() == b.dim(-2) * b.dim(-1)) {
    const Value weights = transpose(reshape(b, {b.dim(-2), b.dim(-1)}), {1, 0});
    const Value product = weigh(op::Dense{}, a, {weights, {}});
    return reshape(product, with_rank(product->shape, b->rank() - (a->rank() == 1 ? 1 : 0)));
  }
  if (!a->data || a->rank() != 2) {
    refuse("it is supported only where one operand is a constant matrix; replace the layer");
  }
  return move_axis(weigh(op::Dense{}, move_axis(b, -1, -2), {a, {}}), -1, -2);
}

Value weigh(Operation operation, Value x, const Weights& weights) {
  SlidingWindow* const window = window_of(operation);
  if (window != nullptr && x->rank() == 4 && weights.values->rank() == 4 && x.dim(1) == 1 &&
      window->rows.is_pointwise()) {
    *window = {window->columns, {}};
    const Weights turned = {transpose(weights.values, {0, 2, 1, 3}), weights.bias};
    return unsqueeze(weigh(operation, squeeze(x, {1}), turned), {1});
  }
  Values inputs = {x, weights.values};
  if (weights.bias) inputs.push_back(*weights.bias);
  return x.builder().apply(operation, inputs);
}

Value convolve(Value x, const Weights& weights, const SlidingWindow& window) {
  const int group = weights.values.dim(-1);
  if (group == 0 || group >= x.dim(-1)) return weigh(op::Conv{window, {}}, x, weights);
  if (group == 1) {
    return weigh(op::Depthwise{window, {}}, x,
                 {transpose(weights.values, {3, 1, 2, 0}), weights.bias});
  }
  const int groups = x.dim(-1) / group;
  Values parts = split_evenly(x, -1, groups);
  const Values kernels = split_evenly(weights.values, 0, groups);
  for (int i = 0; i < groups; ++i) {
    Weights own = {kernels[i], {}};
    if (weights.bias) own.bias = take(reshape(*weights.bias, {groups, kOpen}), 0, i);
    parts[i] = weigh(op::Conv{window, {}}, parts[i], own);
  }
  return concat(parts, -1);
}

Value resample(Value x, int axis, const Floats& positions, bool linear) {
  const int last = x.dim(axis) - 1;
  std::vector<int> below;
  std::vector<int> above;
  Floats shares;
  for (const float any : positions) {
    const float position = std::fmax(std::fmin(any, static_cast<float>(last)), 0.0F);
    below.push_back(static_cast<int>(position));
    above.push_back(std::min(below.back() + 1, last));
    shares.push_back(position - std::floor(position));
  }
  const Value low = gather(x, axis, below);
  if (!linear || shares == Floats(shares.size())) return low;
  const Value share = along(x.builder().floats({low.dim(axis)}, shares), low, {axis});
  return low + (gather(x, axis, above) - low) * share;
}

}  // namespace kilonet::compiler

#include "builder/layers.hpp"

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

/// -x in int8 or int16, by inverting the bits and the zero point.
Value inverted(Value x) {
  Tensor minus_one = {x->name, x->type, Shape(x->rank(), 1), {{1}}, {}};
  minus_one.set_integers({-1});
  Tensor format = {"", x->type, {}, x->scaling, {}};
  format.scaling.zero_point = ~x->zero_point();
  return x.builder().apply_as(format, op::Binary{Kind::kMul}, {x, x.builder().declare(minus_one)});
}

/// Whether `b` is one constant matrix that a Dense can hold.
bool suits_dense(Value a, Value b) {
  const bool is_narrow =
      b->type == ElementType::kInt8 || (b->type == ElementType::kInt16 && b->zero_point() == 0);
  const bool is_integer_layer =
      is_narrow && (a->type == ElementType::kInt16 ? a->zero_point() == 0 && b->zero_point() == 0
                                                   : a->type == b->type);
  return b->data && b->size() == b.dim(-2) * b.dim(-1) && (b->is_float() || is_integer_layer);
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
Value operator-(Value a) { return a * constant_like(a, -1); }
Value reciprocal(Value x) { return scalar(x, 1) / x; }

Value map(const op::Unary& unary, Value x) {
  return unary.function == Function::kIdentity ? x : x.builder().apply(unary, {x});
}

Value relu(Value x) { return map({Function::kClamp, 0, INFINITY}, x); }
Value mish(Value x) { return x * map({Function::kTanh}, map({Function::kSoftplus}, x)); }

Value tangent(Value x) { return map({Function::kSin}, x) / map({Function::kCos}, x); }

Value absolute(Value x) {
  return x->is_index() ? combine({Kind::kMaximum}, x, -x) : map({Function::kAbs}, x);
}

Value power(Value x, float exponent) {
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  return map({exponent == 0.5F ? Function::kSqrt : Function::kPower, exponent}, x);
}

Value convert(Value x, const Tensor& like) {
  return x->has_format_of(like) ? x
                                : x.builder().apply_as(like, op::Unary{Function::kIdentity}, {x});
}

Value cast(Value x, ElementType type) {
  if (type == ElementType::kInt64 && !x->data) type = ElementType::kInt32;
  if (x->type == type) return x;
  const bool is_narrow = type != ElementType::kFloat32 && bytes_of(type) < 4;
  Tensor result = {x->name, type, x->shape, is_narrow ? Scaling{{1}} : Scaling{}, {}};
  if (type == ElementType::kFloat32 || !x->data)
    return convert(is_narrow ? cast(x, ElementType::kInt32) : x, result);

  Integers values = x->is_float() ? Integers() : x->integers();
  for (const float value : x->is_float() ? x->floats() : Floats()) {
    if (!(std::abs(value) < 0x1p62F)) refuse("{} is no integer; export the model again", value);
    values.push_back(static_cast<std::int64_t>(value));
  }
  result.set_integers(values);
  return x.builder().declare(result);
}

Value constant_like(Value x, float value) {
  const Value real = scalar(x, value);
  return x->is_index() ? cast(real, x->type) : real;
}

Value reduce_pairwise(op::Binary::Kind kind, Value x, const Axes& axes, bool keep_axes) {
  for (const int axis : resolved(axes, x)) {
    if (x.dim(axis) == 0) refuse("it reduces an empty axis; export the model again");
    // Halves meet. An odd value waits for the next turn.
    for (int half = x.dim(axis) / 2; half > 0; half = x.dim(axis) / 2) {
      const Values parts = split(x, axis, {half, half, kOpen});
      x = concat(
          {x.builder().apply_as(x.tensor(), op::Binary{kind}, {parts[0], parts[1]}), parts[2]},
          axis);
    }
  }
  return keep_axes || axes.empty() ? x : squeeze(x, axes);
}

Value running_sum(Value x, int axis, bool exclusive, bool backward) {
  if (backward)
    return slice(running_sum(slice(x, axis, {{}, {}, -1}), axis, exclusive, false), axis,
                 {{}, {}, -1});
  if (exclusive) {
    Tensor first = slice(x, axis, {0, 1}).tensor().zeros();
    x = concat({x.builder().declare(first), slice(x, axis, {0, -1})}, axis);
  }
  // Each turn doubles the count of values that a sum holds.
  for (int reach = 1; reach < x.dim(axis); reach *= 2) {
    const Value sums =
        x.builder().apply_as(x.tensor(), op::Binary{Kind::kAdd},
                             {slice(x, axis, {reach, {}}), slice(x, axis, {0, -reach})});
    x = concat({slice(x, axis, {0, reach}), sums}, axis);
  }
  return x;
}

Value arg_max(Value x, int axis, bool least) {
  return squeeze(x.builder().apply(op::ArgMax{least}, {move_axis(x, axis, -1)}), {-1});
}

Value reduce(op::Reduce::Kind kind, Value x, const Axes& axes, bool keep_axes) {
  if (x->is_index() && kind != op::Reduce::Kind::kMean)
    return reduce_pairwise(kind == op::Reduce::Kind::kSum ? Kind::kAdd : Kind::kMaximum, x, axes,
                           keep_axes);
  const Value result = x.builder().apply(op::Reduce{kind, resolved(axes, x)}, {x});
  return keep_axes || axes.empty() ? result : squeeze(result, axes);
}

Value reduce_min(Value x, const Axes& axes, bool keep_axes) {
  if (x->is_float() || x->is_index()) return -reduce(op::Reduce::Kind::kMax, -x, axes, keep_axes);
  const Value opposite = inverted(x);
  const Value most = x.builder().apply_as(
      opposite.tensor(), op::Reduce{op::Reduce::Kind::kMax, resolved(axes, x)}, {opposite});
  return inverted(keep_axes || axes.empty() ? most : squeeze(most, axes));
}

Value softmax(Value x, const Axes& axes) { return over_axes(op::Softmax{}, x, axes); }

Value log_softmax(Value x, const Axes& axes) {
  const Value shifted = x - reduce(op::Reduce::Kind::kMax, x, axes, true);
  const Value sum = reduce(op::Reduce::Kind::kSum, map({Function::kExp}, shifted), axes, true);
  return shifted - map({Function::kLog}, sum);
}

Value layer_norm(Value x, const Axes& axes, float epsilon) {
  return over_axes(op::LayerNorm{epsilon}, x, axes);
}

Value along(Value values, Value x, const Axes& axes) {
  Shape shape(x->rank(), 1);
  for (const int axis : resolved(axes, x)) shape[axis] = x.dim(axis);
  return values->size() == 1 ? reshape(values, {}) : reshape(values, shape);
}

Value matmul(Value a, Value b) {
  if (b->rank() == 1) return squeeze(matmul(a, unsqueeze(b, {1})), {-1});
  if (suits_dense(a, b)) {
    const Value weights = transpose(reshape(b, {b.dim(-2), b.dim(-1)}), {1, 0});
    const ElementType sums =
        a->type == ElementType::kInt16 ? ElementType::kInt64 : ElementType::kInt32;
    const Value product =
        apply_weighted(op::Dense{}, a, {weights, trained_bias(weights, {b.dim(-1)}, sums)});
    return reshape(product, with_rank(product->shape, b->rank() - (a->rank() == 1 ? 1 : 0)));
  }
  if (a->rank() == 1) return squeeze(matmul(unsqueeze(a, {0}), b), {-2});
  if (a->data && a->is_float() && a->rank() == 2) {
    std::optional<Value> bias = trained_bias(a, {a.dim(0), 1});
    if (bias) bias = squeeze(*bias, {1});
    return move_axis(apply_weighted(op::Dense{}, move_axis(b, -1, -2), {a, bias}), -1, -2);
  }

  const int rank = std::max(a->rank(), b->rank());
  Shape shape = with_rank(a->shape, rank);
  const Shape other = with_rank(b->shape, rank);
  for (int axis = 0; axis < rank - 2; ++axis)
    shape[axis] = shape[axis] == 1 ? other[axis] : shape[axis];
  const auto matrices = [&](Value x) {
    Shape own = shape;
    own[rank - 2] = x.dim(-2);
    own[rank - 1] = x.dim(-1);
    const bool is_one = x->size() == x.dim(-2) * x.dim(-1);
    return reshape(is_one ? x : broadcast(x, own), {kOpen, x.dim(-2), x.dim(-1)});
  };
  const Value product =
      a.builder().apply(op::MatMul{}, {matrices(a), matrices(move_axis(b, -1, -2))});
  shape.back() = other.back();
  return reshape(product, shape);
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

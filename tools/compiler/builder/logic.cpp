#include "builder/logic.hpp"

#include <algorithm>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

/// Narrow integers go to int32, less their zero point.
Value widened(Value x) {
  if (bytes_of(x->type) >= 4) return x;
  Tensor wide = {x->name, ElementType::kInt32, x->shape, x->scaling, {}};
  wide.scaling.zero_point = 0;
  if (!x->data) return convert(x, wide);
  Integers steps = x->integers();
  for (std::int64_t& step : steps) step -= x->zero_point();
  wide.set_integers(steps);
  return x.builder().declare(wide);
}

Value combine_as(const Tensor& like, Kind kind, Value a, Value b) {
  const int rank = std::max(a->rank(), b->rank());
  return a.builder().apply_as(
      like, op::Binary{kind},
      {reshape(a, with_rank(a->shape, rank)), reshape(b, with_rank(b->shape, rank))});
}

/// A truth value in floats if `x` has them, and else in whole numbers.
Value truth_beside(Value x, Value truth) {
  if (!x->is_float() && truth->is_index()) return truth;
  return cast(truth, x->is_float() ? ElementType::kFloat32 : ElementType::kInt32);
}

Value join(Kind kind, Value a, Value b) {
  const Value leader = a->data || (b->is_float() && !b->data) ? b : a;
  const Value first = truth_beside(leader, a);
  const Tensor truth = {"", first->is_float() ? first->type : ElementType::kInt32, {}, {}, {}};
  return combine_as(truth, kind, first, truth_beside(leader, b));
}

}  // namespace

Value compare(Relation relation, Value a, Value b) {
  if (relation == Relation::kLess) return compare(Relation::kGreater, b, a);
  if (relation == Relation::kAtMost) return compare(Relation::kAtLeast, b, a);
  if (relation == Relation::kUnequal) return logical_not(compare(Relation::kEqual, a, b));
  if (a->is_float() != b->is_float() || a->scale() != b->scale() ||
      a->zero_point() != b->zero_point())
    refuse("its inputs differ in type or scale; convert the model again");
  const Kind kind = relation == Relation::kEqual     ? Kind::kEqual
                    : relation == Relation::kAtLeast ? Kind::kAtLeast
                                                     : Kind::kGreater;
  const Tensor truth = {"", a->is_float() ? a->type : ElementType::kInt32, {}, {}, {}};
  return combine_as(truth, kind, widened(a), widened(b));
}

Value truth_of(Value x) { return logical_not(logical_not(x)); }

Value logical_not(Value truth) {
  truth = truth_beside(truth, truth);
  return compare(Relation::kEqual, truth, constant_like(truth, 0));
}

Value logical_and(Value a, Value b) { return join(Kind::kMinimum, a, b); }
Value logical_or(Value a, Value b) { return join(Kind::kMaximum, a, b); }

Value select(Value truth, Value a, Value b) {
  if (!a->has_format_of(b.tensor()) && !(a->is_index() && b->is_index()))
    refuse("its inputs differ in type or scale; convert the model again");
  truth = truth_beside(a, truth);
  const Value wide = widened(a);
  Tensor format = {"", std::max(wide->type, b->type), {}, wide->scaling, {}};
  if (a->is_index() && !(truth->data && a->data && b->data)) format.type = ElementType::kInt32;
  const Value sum = combine_as(format, Kind::kAdd, combine_as(format, Kind::kMask, wide, truth),
                               combine_as(format, Kind::kMask, widened(b), logical_not(truth)));
  return a->is_index() ? sum : convert(sum, a.tensor());
}

Value sign(Value x) {
  const Value zero = constant_like(x, 0);
  return compare(Relation::kGreater, x, zero) - compare(Relation::kLess, x, zero);
}

/// A whole quotient rounds toward 0, which is one too many where the remainder has the wrong sign.
Value floor_divide(Value a, Value b) {
  if (a->is_float()) return map({Function::kFloor}, a / b);
  return a / b -
         compare(Relation::kLess, sign(remainder(a, b, true)) * sign(b), constant_like(a, 0));
}

Value remainder(Value a, Value b, bool truncates) {
  const Value rest = a->is_float() ? combine({Kind::kRemainder}, a, b) : a - a / b * b;
  if (truncates) return rest;
  const Value differs = compare(Relation::kLess, sign(rest) * sign(b), constant_like(a, 0));
  return rest + combine({Kind::kMask}, b, differs);
}

Value as_output(Value x, const Tensor& stated) {
  if (x->has_format_of(stated)) return x;
  if (x->data) return cast(x, stated.type);
  return convert(x, stated);
}

}  // namespace kilonet::compiler

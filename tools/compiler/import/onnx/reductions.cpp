// ONNX's reductions, searches and running sums.
#include "builder/indexing.hpp"
#include "builder/logic.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

// These keep their axes.

Value sum(Value x, const Axes& axes) { return reduce(Reduction::kSum, x, axes, true); }
Value mean(Value x, const Axes& axes) { return reduce(Reduction::kMean, x, axes, true); }
Value greatest(Value x, const Axes& axes) { return reduce(Reduction::kMax, x, axes, true); }
Value least(Value x, const Axes& axes) { return reduce_min(x, axes, true); }
Value product(Value x, const Axes& axes) {
  return reduce_pairwise(op::Binary::Kind::kMul, x, axes, true);
}
Value sum_of_squares(Value x, const Axes& axes) { return sum(x * x, axes); }
Value l1_norm(Value x, const Axes& axes) { return sum(map({Function::kAbs}, x), axes); }
Value l2_norm(Value x, const Axes& axes) { return power(sum_of_squares(x, axes), 0.5F); }
Value log_of_sum(Value x, const Axes& axes) { return map({Function::kLog}, sum(x, axes)); }

Value log_of_sum_of_exp(Value x, const Axes& axes) {
  const Value most = greatest(x, axes);
  return log_of_sum(map({Function::kExp}, x - most), axes) + most;
}

/// Booleans and narrow integers have only their extremes taken.
template <Value (*Extreme)(Value, const Axes&)>
Value of_any_type(Value x, const Axes& axes) {
  return bytes_of(x->type) >= 4 ? Extreme(x, axes) : cast(Extreme(in_floats(x), axes), x->type);
}

template <Value (*Reduce)(Value, const Axes&)>
Values read_reduction(NodeReader& node) {
  const Value x = node.input();
  if (x->size() == 0) refuse("its input is empty; export the model again");
  Axes axes = to_ints(node.integers("axes", 1));
  if (!node.flag("noop_with_empty_axes") && axes.empty()) axes = axes_between(0, x->rank());
  const Value y = Reduce(x, axes);
  return {node.flag("keepdims", true) || axes.empty() ? y : squeeze(y, axes)};
}

template <Value (*Reduce)(Value, const Axes&)>
Values read_global_pool(NodeReader& node) {
  return {Reduce(node.input(), axes_between(2, node.input()->rank()))};
}

template <bool Least>
Values read_search(NodeReader& node) {
  const Value x = node.input();
  const int axis = resolve_axis(node.axis(0), x->rank());
  const Value index = node.flag("select_last_index")
                          ? node.builder().integers({}, {x.dim(axis) - 1}) -
                                arg_max(slice(x, axis, {{}, {}, -1}), axis, Least)
                          : arg_max(x, axis, Least);
  return {node.flag("keepdims", true) ? unsqueeze(index, {axis}) : index};
}

/// The indices of the first `count` in the order of the last axis. A value's place is the number of
/// those that are better, or equal and earlier.
Value ranked(Value x, int count, bool least_first) {
  constexpr int kLongest = 256;
  if (count == 1) return unsqueeze(arg_max(x, -1, least_first), {-1});
  if (x.dim(-1) > kLongest)
    refuse("it ranks over {} values; end the model before it, and rank them in code", kLongest);
  Builder& builder = x.builder();
  const Value own = unsqueeze(x, {-1});
  const Value others = unsqueeze(x, {-2});
  const Value is_earlier = compare(Relation::kLess, counting(builder, x.dim(-1), 1, 2),
                                   counting(builder, x.dim(-1), 0, 2));
  const Value precedes =
      logical_or(compare(least_first ? Relation::kLess : Relation::kGreater, others, own),
                 logical_and(compare(Relation::kEqual, others, own), is_earlier));
  const Value places = move_axis(sum(in_floats(precedes), {-1}), -1, -2);
  return arg_max(compare(Relation::kEqual, places, in_floats(counting(builder, count, 0, 2))), -1,
                 false);
}

Values read_top(NodeReader& node) {
  node.has("sorted");
  const Value x = node.input();
  const int axis = node.axis(-1);
  const int count = to_int(node.optional_input(1) ? node.whole(1) : node.integer("k", 0));
  if (count < 1 || count > x.dim(axis))
    refuse("it takes {} of {} values; export the model again", count, x.dim(axis));
  const Value indices =
      move_axis(ranked(move_axis(x, axis, -1), count, !node.flag("largest", true)), -1, axis);
  return {gather_elements(x, axis, indices), indices};
}

Values read_running_sum(NodeReader& node) {
  if (bytes_of(node.input()->type) < 4) refuse("it is not supported in 8 or 16 bits; use int32");
  return {running_sum(node.input(), to_int(node.whole(1)), node.flag("exclusive"),
                      node.flag("reverse"))};
}

}  // namespace

std::vector<OnnxEntry> onnx_reductions() {
  return {
      {"ArgMax", read_search<false>},
      {"ArgMin", read_search<true>},
      {"CumSum", read_running_sum},
      {"GlobalAveragePool", read_global_pool<mean>},
      {"GlobalMaxPool", read_global_pool<greatest>},
      {"ReduceL1", read_reduction<l1_norm>},
      {"ReduceL2", read_reduction<l2_norm>},
      {"ReduceLogSum", read_reduction<log_of_sum>},
      {"ReduceLogSumExp", read_reduction<log_of_sum_of_exp>},
      {"ReduceMax", read_reduction<of_any_type<greatest>>},
      {"ReduceMean", read_reduction<mean>},
      {"ReduceMin", read_reduction<of_any_type<least>>},
      {"ReduceProd", read_reduction<product>},
      {"ReduceSum", read_reduction<sum>},
      {"ReduceSumSquare", read_reduction<sum_of_squares>},
      {"TopK", read_top, "constant K; beyond K = 1, of up to 256 values"},
  };
}

}  // namespace kilonet::compiler

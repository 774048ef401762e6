// Keras's attention layers.
#include <algorithm>
#include <cstdlib>

#include "import/keras/call.hpp"

namespace kilonet::compiler {
namespace {

/// [1, queries, keys]: whether a query may see a key. A `reach` of 0 has no limit.
Value visible_keys(Builder& builder, const Shape& shape, bool causal, int reach) {
  Floats visible;
  visible.reserve(size_of(shape));
  for (int query = 0; query < shape[1]; ++query) {
    for (int key = 0; key < shape[2]; ++key) {
      const bool is_near = reach == 0 || std::abs(query - key) < reach;
      visible.push_back(is_near && (!causal || key <= query) ? 1 : 0);
    }
  }
  return builder.floats(shape, visible);
}

Values with_scores_if_asked(Call& call, Value y, Value scores) {
  return call.flag("return_attention_scores", false) ? Values{y, scores} : Values{y};
}

/// MultiHeadAttention and GroupedQueryAttention. Within, a tensor is [batch, head, step, depth].
class Heads {
 public:
  explicit Heads(Call& call)
      : call_(call),
        query_(call.x()),
        value_(call.x("value")),
        key_(call.has("key") ? call.x("key") : value_),
        heads_(call.integer(call.either("num_heads", "num_query_heads"), 0)),
        groups_(call.integer("num_key_value_heads", heads_)) {
    if (groups_ < 1 || heads_ % groups_ != 0 || query_->rank() < 3 ||
        key_->rank() != query_->rank() || value_->rank() != query_->rank())
      refuse("its heads or the ranks of its inputs do not suit it; the file is damaged");
    const int last = query_->rank() - 1;
    steps_ = call.has("attention_axes") ? call.integers("attention_axes") : axes_between(1, last);
    for (int& axis : steps_) axis = resolve_axis(axis, last + 1);
    for (int axis = 0; axis < last; ++axis) {
      if (std::count(steps_.begin(), steps_.end(), axis) == 0) batch_.push_back(axis);
    }
    order_ = batch_;
    order_.insert(order_.end(), steps_.begin(), steps_.end());
    order_.push_back(last);
  }

  Values read() {
    const int depth = call_.integer(call_.either("key_dim", "head_dim"), 0);
    const int value_depth = call_.integer("value_dim", depth);
    const Value queries = by_head(
        projected(query_, heads_, depth) * (1 / std::sqrt(static_cast<float>(depth))), heads_);
    const Value keys = by_head(projected(key_, groups_, depth), groups_);
    std::optional<Value> gate;
    if (call_.flag("use_gate", false))
      gate = map({Function::kLogistic}, projected(query_, heads_, value_depth));
    const Value values = by_head(projected(value_, groups_, value_depth), groups_);

    const Value products = matmul(by_group(queries), move_axis(keys, -1, -2));
    const Value shares = shares_of(reshape(products, shape_of_scores()));
    const Value sums = matmul(reshape(shares, products->shape), values);
    const Value joined =
        transpose(reshape(sums, {sums.dim(0), heads_, kOpen, value_depth}), {0, 2, 1, 3});
    const Value y = reshape(joined, {joined.dim(0), joined.dim(1), kOpen});
    return with_scores_if_asked(call_, output_of(gate ? y * *gate : y), shares);
  }

 private:
  /// The first axes of the kernel meet the last axis of `x`. The bias is the next of the weights.
  Value dense(Value x, Value kernel) {
    Weights weights = {transpose(reshape(kernel, {x.dim(-1), kOpen}), {1, 0}),
                       call_.weight_if("use_bias")};
    if (weights.bias) weights.bias = reshape(*weights.bias, {kOpen});
    return apply_weighted(op::Dense{}, x, weights);
  }

  /// [batch, step, heads * depth]
  Value projected(Value x, int heads, int depth) {
    const Value kernel = call_.weight();
    if (kernel->shape != Shape{x.dim(-1), heads, depth} || depth < 1)
      refuse("its options or its input contradict its weights; check the input's shape");
    const int batch = size_of(permuted(x->shape, batch_));
    return dense(reshape(transpose(x, order_), {batch, kOpen, x.dim(-1)}), kernel);
  }

  static Value by_head(Value x, int heads) {
    return transpose(reshape(x, {x.dim(0), x.dim(1), heads, kOpen}), {0, 2, 1, 3});
  }

  /// The heads that share their keys become further steps.
  Value by_group(Value x) const { return reshape(x, {x.dim(0), groups_, kOpen, x.dim(3)}); }

  Shape shape_of_scores() const {
    Shape shape = permuted(query_->shape, batch_);
    shape.push_back(heads_);
    for (const Value x : {query_, key_}) {
      for (const int axis : steps_) shape.push_back(x.dim(axis));
    }
    return shape;
  }

  std::optional<Value> mask() {
    std::optional<Value> mask;
    if (call_.has("attention_mask")) {
      mask = call_.x("attention_mask");
      if (!call_.tensor("attention_mask")->has_format_of(boolean_format())) mask = truth_of(*mask);
    }
    const bool causal = call_.flag("use_causal_mask", false);
    const int reach = call_.integer("sliding_window", 0);
    if (!causal && reach == 0) return mask;
    const Value visible =
        visible_keys(call_.builder(), {1, query_.dim(1), value_.dim(1)}, causal, reach);
    return mask ? *mask * visible : visible;
  }

  /// A query that sees no key takes their mean, but none where Keras 3 has no fused kernel.
  Value shares_of(Value scores) {
    const auto count = static_cast<int>(steps_.size());
    const Axes axes = axes_between(scores->rank() - count, scores->rank());
    const bool is_unfused = call_.number("dropout", 0) > 0 || query_->rank() != 3 ||
                            call_.flag("return_attention_scores", false);
    call_.find("softmax_robust_masking");
    std::optional<Value> visible = mask();
    if (!visible) return softmax(scores, axes);
    while ((*visible)->rank() < scores->rank()) visible = unsqueeze(*visible, {-2 * count - 1});
    const Value shares = masked_softmax(scores, *visible, axes);
    const bool may_see_none = call_.has("attention_mask") || call_.has("sliding_window");
    return call_.is_keras_3() && is_unfused && may_see_none ? shares * *visible : shares;
  }

  /// The kernel is [heads, depth, the output's own axes...], which also tells their sizes.
  Value output_of(Value y) {
    for (const char* key : {"output_shape", "query_shape", "key_shape", "value_shape"})
      call_.find(key);
    const Value kernel = call_.weight();
    if (kernel.dim(0) != heads_ || size_of({heads_, kernel.dim(1)}) != y.dim(-1))
      refuse("its options contradict its weights; the file is damaged");
    Shape shape = permuted(query_->shape, order_);
    shape.back() = kOpen;
    const Value result = transpose(reshape(dense(y, kernel), shape), inverse(order_));
    shape.assign(result->shape.begin(), result->shape.end() - 1);
    shape.insert(shape.end(), kernel->shape.begin() + 2, kernel->shape.end());
    return reshape(result, shape);
  }

  Call& call_;
  Value query_;
  Value value_;
  Value key_;
  int heads_;
  int groups_;
  /// The axes that it attends over, and the others but for the last.
  Axes steps_;
  Axes batch_;
  /// The batch, the steps and the last axis.
  Axes order_;
};

Values read_heads(Call& call) { return Heads(call).read(); }

/// Of each query with each key.
Value scores_of(Call& call, Value query, Value key) {
  const std::optional<Value> scale = call.weight_if("use_scale");
  const auto scaled = [&](Value x) { return scale ? x * *scale : x; };
  const bool is_additive = call.layer().kind() == "AdditiveAttention";
  if (!is_additive && call.text("score_mode", "dot") != "concat") {
    call.require("score_mode", "dot");
    return scaled(matmul(query, move_axis(key, -1, -2)));
  }
  const Value pairs = unsqueeze(query, {-2}) + unsqueeze(key, {-3});
  const auto sum = [](Value x) { return reduce(op::Reduce::Kind::kSum, x, {-1}, false); };
  if (!is_additive) return sum(map({Function::kTanh}, scaled(pairs))) * call.weight();
  const Value terms = map({Function::kTanh}, pairs);
  return scale ? matmul(terms, *scale) : sum(terms);
}

/// Its inputs are the query, the value and perhaps a key.
Values read_attention(Call& call) {
  const Values inputs = call.real_inputs();
  if (inputs.size() != 2 && inputs.size() != 3)
    refuse("it has {} inputs, not 2 or 3; the file is damaged", inputs.size());
  const Value scores = scores_of(call, inputs[0], inputs.back());
  const bool was_causal = call.flag("causal", false);
  const Shape shape = {1, scores.dim(-2), scores.dim(-1)};
  const Value shares =
      call.flag("use_causal_mask", false) || was_causal
          ? masked_softmax(scores, take(visible_keys(call.builder(), shape, true, 0), 0, 0), {-1})
          : softmax(scores, {-1});
  return with_scores_if_asked(call, matmul(shares, inputs[1]), shares);
}

}  // namespace

KerasEntries keras_attention() {
  return {
      {"AdditiveAttention Attention", read_attention, "without masks, but for the causal one"},
      {"GroupedQueryAttention MultiHeadAttention", read_heads,
       "with attention_mask, a causal mask or a sliding window", "value key"},
  };
}

}  // namespace kilonet::compiler

// ONNX's attention and rotary embedding. Heads lie as batch, head, time, channels.
#include <cfloat>

#include "builder/logic.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

constexpr std::size_t kMask = 3;
constexpr std::size_t kPast = 4;
constexpr std::size_t kKeyLengths = 6;

/// An input of three axes has its heads side by side. `count` names their number.
Value heads_of(NodeReader& node, std::size_t index, const char* count) {
  const Value x = node.input(index);
  if (x->size() == 0) refuse("its input {} is empty; export the model again", index);
  if (node.has(count); x->rank() == 4) return x;
  if (x->rank() != 3) refuse("its input is {}; give it 3 or 4 axes", to_string(x->shape));
  return move_axis(reshape(x, {x.dim(0), x.dim(1), node.count(count), kOpen}), 2, 1);
}

/// As the node's first input lies.
Value from_heads(NodeReader& node, Value y) {
  return node.input()->rank() == 4 ? y : reshape(move_axis(y, 1, 2), {y.dim(0), y.dim(2), kOpen});
}

/// Keys or values, after those of the past.
Value remembered(NodeReader& node, std::size_t index) {
  const Value fresh = heads_of(node, index, "kv_num_heads");
  const std::optional<Value> past = node.optional_input(kPast + index - 1);
  return past ? concat({*past, fresh}, 2) : fresh;
}

/// Neighbouring heads of `x` share one of `shared`.
Value grouped_product(Value x, Value shared) {
  const Value y = matmul(reshape(x, {x.dim(0), shared.dim(1), kOpen, x.dim(3)}), shared);
  return reshape(y, {x.dim(0), x.dim(1), x.dim(2), shared.dim(3)});
}

Value bias_where(Value is_seen) {
  Builder& builder = is_seen.builder();
  return select(is_seen, builder.floats({}, {0}), builder.floats({}, {-INFINITY}));
}

/// What is added to the scores: the mask, and minus infinity for the keys that a query cannot see.
Value bias_of(NodeReader& node, int queries, int keys) {
  Builder& builder = node.builder();
  const auto number = [&](std::int64_t value) { return builder.integers({}, {to_int(value)}); };
  const Value key = counting(builder, keys, 3, 4);
  Value is_seen = builder.integers({1}, {1});
  Value first = number(node.optional_input(kPast) ? node.input(kPast).dim(2) : 0);
  if (const std::optional<Value> given = node.optional_input(kKeyLengths)) {
    const Value lengths = reshape(*given, {kOpen, 1, 1, 1});
    is_seen = compare(Relation::kLess, key, lengths);
    first = lengths - number(queries);
  }
  const Value ahead = key - (counting(builder, queries, 2, 4) + first);
  const auto within = [&](Value distance, std::int64_t most) {
    if (most >= 0)
      is_seen = logical_and(is_seen, compare(Relation::kAtMost, distance, number(most)));
  };
  within(ahead, node.flag("is_causal") ? 0 : -1);
  within(ahead, node.integer("right_window_size", -1));
  within(-ahead, node.integer("left_window_size", -1));
  const Value bias = bias_where(is_seen);
  if (!node.optional_input(kMask)) return bias;

  Value mask = node.input(kMask)->is_float() ? node.input(kMask) : bias_where(node.truth(kMask));
  op::Pad missing = {Shape(mask->rank()), Shape(mask->rank()), -INFINITY};
  missing.after.at(resolve_axis(-1, mask->rank())) = keys - mask.dim(-1);
  mask = builder.apply(missing, {mask});
  return is_all(bias, 0) ? mask : mask + bias;
}

/// A query that sees no key gives zeros.
Values read_attention(NodeReader& node) {
  node.has("softmax_precision");
  const Value queries = heads_of(node, 0, "q_num_heads");
  const Value keys = remembered(node, 1);
  const Value values = remembered(node, 2);
  if (queries.dim(1) % keys.dim(1) != 0 || values.dim(1) != keys.dim(1))
    refuse("its queries, keys and values do not suit in their heads; export the model again");
  const float scale = node.number("scale", 1 / std::sqrt(static_cast<float>(queries.dim(3))));
  const float cap = node.number("softcap", 0);
  const Value bias = bias_of(node, queries.dim(2), keys.dim(2));

  const Value scores = grouped_product(queries * scale, move_axis(keys, 2, 3));
  const Value capped = cap > 0 ? map({Function::kTanh}, scores * (1 / cap)) * cap : scores;
  const Value biased = is_all(bias, 0) ? capped : capped + bias;
  Value shares = softmax(biased, {-1});
  const Value sees_any =
      compare(Relation::kGreater, reduce(op::Reduce::Kind::kMax, bias, {-1}, true),
              constant_like(bias, -FLT_MAX));
  if (!is_all(sees_any, 1)) shares = combine({op::Binary::Kind::kMask}, shares, sees_any);
  const Values stages = {scores, capped, biased, shares};
  const std::int64_t shown = node.integer("qk_matmul_output_mode", 0);
  if (shown < 0 || shown > 3) refuse("its qk_matmul_output_mode is {}; the file is damaged", shown);
  return {from_heads(node, grouped_product(shares, values)), keys, values, stages[shown]};
}

/// Turns pairs of channels: neighbours, or one from each half.
Values read_rotary(NodeReader& node) {
  const Value x = heads_of(node, 0, "num_heads");
  const auto for_steps = [&](Value table) {
    return unsqueeze(node.optional_input(3) ? gather(table, 0, node.input(3)) : table, {1});
  };
  const Value cosine = for_steps(node.input(1));
  const Value sine = for_steps(node.input(2));
  const int turned =
      node.flag("rotary_embedding_dim") ? node.count("rotary_embedding_dim") : x.dim(3);
  const Values parts = split(x, 3, {turned, kOpen});
  const int axis = node.flag("interleaved") ? 4 : 3;
  Shape shape = {x.dim(0), x.dim(1), x.dim(2), kOpen, kOpen};
  shape[axis] = 2;
  const Value pairs = reshape(parts[0], shape);
  const Value a = take(pairs, axis, 0);
  const Value b = take(pairs, axis, 1);
  const Value y = stack({cosine * a - sine * b, sine * a + cosine * b}, axis);
  return {from_heads(node, concat({reshape(y, parts[0]->shape), parts[1]}, 3))};
}

}  // namespace

std::vector<OnnxEntry> onnx_attention() {
  return {{"Attention", read_attention}, {"RotaryEmbedding", read_rotary}};
}

}  // namespace kilonet::compiler

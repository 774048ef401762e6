// ONNX's normalisations, and the softmax family.
#include <cfloat>

#include "builder/logic.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

float epsilon_of(NodeReader& node) {
  node.has("stash_type");
  return node.number("epsilon", 1e-5F);
}

Axes axes_from(NodeReader& node, int otherwise) {
  const int rank = node.input()->rank();
  return axes_between(resolve_axis(node.axis(otherwise), rank), rank);
}

Value mean_square(Value x, const Axes& axes) { return reduce(Reduction::kMean, x * x, axes, true); }

Values read_batch(NodeReader& node) {
  node.has("momentum");
  if (node.flag("training_mode") || node.output_count() > 1)
    refuse("it is in training mode; export the model after eval()");
  const Value x = node.input();
  const Axes axes = node.flag("spatial", true) ? Axes{1} : axes_between(1, x->rank());
  const Value factor = node.input(1) / power(node.input(4) + epsilon_of(node), 0.5F);
  const Value offset = node.input(2);
  const Value shift = with_term(offset - node.input(3) * factor, offset, constant_like(offset, 1));
  return {x * along(factor, x, axes) + along(shift, x, axes)};
}

Values read_layer(NodeReader& node) {
  const Value x = node.input();
  const Axes axes = axes_from(node, -1);
  const Value y = layer_norm(x, axes, epsilon_of(node)) * node.input(1);
  const Value result = node.optional_input(2) ? y + node.input(2) : y;
  if (node.output_count() < 2) return {result};
  const Value mean = reduce(Reduction::kMean, x, axes, true);
  return {result, mean, reciprocal(power(mean_square(x - mean, axes) + epsilon_of(node), 0.5F))};
}

Values read_root_mean_square(NodeReader& node) {
  const Value x = node.input();
  const Value root = power(mean_square(x, axes_from(node, -1)) + epsilon_of(node), 0.5F);
  return {x * reciprocal(root) * node.input(1)};
}

/// The gains and offsets are one for each channel, or before opset 21 one for each group.
Value normalise_groups(NodeReader& node, int groups) {
  const Value x = node.input();
  if (groups < 1 || x.dim(1) % groups != 0)
    refuse("{} channels make no {} groups; export the model again", x.dim(1), groups);
  const auto for_channels = [&](Value values) {
    if (values->size() == groups)
      values = broadcast(reshape(values, {groups, 1}), {groups, x.dim(1) / groups});
    return along(values, x, {1});
  };
  const Value rows = reshape(x, {x.dim(0), groups, kOpen});
  Value y = reshape(layer_norm(rows, {2}, epsilon_of(node)), x->shape);
  if (!is_all(node.input(1), 1)) y = y * for_channels(node.input(1));
  return is_all(node.input(2), 0) ? y : y + for_channels(node.input(2));
}

/// A vector of length 0 stays 0.
Values read_lp(NodeReader& node) {
  const Value x = node.input();
  const std::int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) refuse("its p is {}; use 1 or 2", p);
  const Value sum =
      reduce(Reduction::kSum, p == 1 ? map({Function::kAbs}, x) : x * x, {node.axis(-1)}, true);
  return {x / map({Function::kClamp, FLT_MIN, INFINITY}, p == 1 ? sum : power(sum, 0.5F))};
}

Values read_mean_variance(NodeReader& node) {
  const Value x = node.input();
  const Axes axes = node.has("axes") ? to_ints(node.integers("axes")) : Axes{0, 2, 3};
  const Value centred = x - reduce(Reduction::kMean, x, axes, true);
  return {centred / (power(mean_square(centred, axes), 0.5F) + 1e-9F)};
}

/// The window slides along the channels, as the rows of a sequence.
Values read_local_response(NodeReader& node) {
  const Value x = node.input();
  const int size = node.count("size");
  const Value squares = node.builder().apply(op::Pad{{0, (size - 1) / 2, 0}, {0, size / 2, 0}, 0},
                                             {reshape(x * x, {x.dim(0), x.dim(1), kOpen})});
  const Value means = node.builder().apply(op::Pool{true, {{{size}}, {}}, {}}, {squares});
  const Value base =
      reshape(means, x->shape) * node.number("alpha", 1e-4F) + node.number("bias", 1);
  return {x * power(base, -node.number("beta", 0.75F))};
}

/// 1 at the first greatest value, and else 0. The axes are neighbours.
Value hardmax(Value x, const Axes& axes) {
  const int count = size_of(permuted(x->shape, axes));
  const Value runs = reshape(x, {kOpen, count, strides_of(x->shape)[axes.back()]});
  const Value is_first = compare(Relation::kEqual, unsqueeze(arg_max(runs, 1, false), {1}),
                                 counting(x.builder(), count, 1, 3));
  return reshape(in_floats(is_first), x->shape);
}

/// Before opset 13 it works over all the axes from `axis` on.
template <Value (*Apply)(Value, const Axes&)>
Values read_softmax(NodeReader& node) {
  return {
      Apply(node.input(), node.opset() < 13 ? axes_from(node, 1) : Axes{axes_from(node, -1)[0]})};
}

}  // namespace

std::vector<OnnxEntry> onnx_normalisations() {
  return {
      {"BatchNormalization", read_batch, "folded into a layer beside it where that is exact"},
      {"GroupNormalization",
       [](NodeReader& n) { return Values{normalise_groups(n, n.count("num_groups"))}; }},
      {"Hardmax", read_softmax<hardmax>},
      {"InstanceNormalization",
       [](NodeReader& n) { return Values{normalise_groups(n, n.input().dim(1))}; }},
      {"LRN", read_local_response},
      {"LayerNormalization", read_layer},
      {"LogSoftmax", read_softmax<log_softmax>},
      {"LpNormalization", read_lp},
      {"MeanVarianceNormalization", read_mean_variance},
      {"RMSNormalization", read_root_mean_square},
      {"Softmax", read_softmax<softmax>},
  };
}

}  // namespace kilonet::compiler

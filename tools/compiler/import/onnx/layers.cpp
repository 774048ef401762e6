// ONNX's matrix products, normalisations and reductions.
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

Values read_gemm(NodeReader& node) {
  const auto operand = [&](std::size_t index, const char* turned) {
    return transpose(node.input(index), node.flag(turned) ? Axes{1, 0} : Axes{0, 1});
  };
  const Value product =
      matmul(operand(0, "transA"), operand(1, "transB")) * node.number("alpha", 1);
  const float beta = node.number("beta", 1);
  return {node.optional_input(2) ? product + node.input(2) * beta : product};
}

Values read_batch_normalisation(NodeReader& node) {
  node.has("momentum");
  if (node.flag("training_mode")) refuse("it is in training mode; export the model after eval()");
  const Value x = node.input();
  const Axes axes = node.flag("spatial", true) ? Axes{1} : axes_between(1, x->rank());
  const Value factor = node.input(1) / power(node.input(4) + node.number("epsilon", 1e-5F), 0.5F);
  return {x * along(factor, x, axes) + along(node.input(2) - node.input(3) * factor, x, axes)};
}

Values read_layer_normalisation(NodeReader& node) {
  node.has("stash_type");
  const Value x = node.input();
  const Axes axes = axes_between(resolve_axis(node.axis(-1), x->rank()), x->rank());
  const Value y = normalise(x, axes, node.number("epsilon", 1e-5F)) * node.input(1);
  return {node.optional_input(2) ? y + node.input(2) : y};
}

/// Before opset 13 it works over all the axes from `axis` on.
template <Value (*Apply)(Value, const Axes&)>
Values read_softmax(NodeReader& node) {
  const int rank = node.input()->rank();
  const bool flattens = node.opset() < 13;
  const int axis = resolve_axis(node.axis(flattens ? 1 : -1), rank);
  return {Apply(node.input(), axes_between(axis, flattens ? rank : axis + 1))};
}

Axes reduced_axes(NodeReader& node) {
  const Axes axes = to_ints(node.integers("axes", 1));
  return node.flag("noop_with_empty_axes") || !axes.empty() ? axes
                                                            : axes_between(0, node.input()->rank());
}

template <Reduction Which>
Values read_reduction(NodeReader& node) {
  return {reduce(Which, node.input(), reduced_axes(node), node.flag("keepdims", true))};
}

Values read_minimum(NodeReader& node) {
  return {reduce_min(node.input(), reduced_axes(node), node.flag("keepdims", true))};
}

template <bool Root>
Values read_squares(NodeReader& node) {
  const Value sum = reduce(Reduction::kSum, power(node.input(), 2), reduced_axes(node),
                           node.flag("keepdims", true));
  return {Root ? power(sum, 0.5F) : sum};
}

Values read_product(NodeReader& node) {
  return {reduced_axes(node).empty()
              ? node.input()
              : fold(op::Binary::Kind::kMul, node.input(), {0}, node.flag("keepdims", true))};
}

template <Reduction Which>
Values read_global_pool(NodeReader& node) {
  return {reduce(Which, node.input(), axes_between(2, node.input()->rank()), true)};
}

}  // namespace

std::vector<OnnxEntry> onnx_layers() {
  constexpr const char* kOneConstant = "one operand constant";
  return {
      {"BatchNormalization", read_batch_normalisation,
       "folded into a layer beside it where that is exact"},
      {"Gemm", read_gemm, kOneConstant},
      {"GlobalAveragePool", read_global_pool<Reduction::kMean>},
      {"GlobalMaxPool", read_global_pool<Reduction::kMax>},
      {"LayerNormalization", read_layer_normalisation},
      {"LogSoftmax", read_softmax<log_softmax>},
      {"MatMul", [](NodeReader& n) { return Values{matmul(n.input(0), n.input(1))}; },
       kOneConstant},
      {"ReduceL2", read_squares<true>},
      {"ReduceSumSquare", read_squares<false>},
      {"ReduceMax", read_reduction<Reduction::kMax>},
      {"ReduceMean", read_reduction<Reduction::kMean>},
      {"ReduceMin", read_minimum},
      {"ReduceProd", read_product, "for computing shapes"},
      {"ReduceSum", read_reduction<Reduction::kSum>},
      {"Softmax", read_softmax<softmax>},
  };
}

}  // namespace kilonet::compiler

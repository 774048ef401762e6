// ONNX's matrix products.
#include "builder/einsum.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

Values read_gemm(NodeReader& node) {
  const Value a = node.input();
  const Value b = transpose(node.input(1), node.flag("transB") ? Axes{1, 0} : Axes{0, 1});
  const Value product = matmul(node.flag("transA") && a->rank() > 1 ? move_axis(a, -1, -2) : a, b) *
                        node.number("alpha", 1);
  const float beta = node.number("beta", 1);
  if (!node.optional_input(2) || beta == 0) return {product};
  const Value c = node.input(2);
  return {product + with_term(c * beta, c, node.builder().floats({}, {beta}))};
}

}  // namespace

std::vector<OnnxEntry> onnx_products() {
  return {
      {"Einsum", [](NodeReader& n) { return Values{einsum(n.text("equation", ""), n.inputs())}; }},
      {"Gemm", read_gemm},
      {"MatMul", [](NodeReader& n) { return Values{matmul(n.input(0), n.input(1))}; }},
  };
}

}  // namespace kilonet::compiler

// ONNX's matrix products.
#include "graph/einsum.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

Values read_gemm(NodeReader& node) {
  const auto operand = [&](std::size_t index, const char* turned) {
    return transpose(node.input(index), node.flag(turned) ? Axes{1, 0} : Axes{0, 1});
  };
  const Value product =
      matmul(operand(0, "transA"), operand(1, "transB")) * node.number("alpha", 1);
  const float beta = node.number("beta", 1);
  return {node.optional_input(2) && beta != 0 ? product + node.input(2) * beta : product};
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

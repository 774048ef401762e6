// The ONNX operators that work value by value.
#include "import/onnx/reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

template <Kind Which>
Values read_arithmetic(NodeReader& node) {
  const Values inputs = node.inputs();
  Value result = inputs[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) result = combine({Which}, result, inputs[i]);
  return {result};
}

Values read_mean(NodeReader& node) {
  return {read_arithmetic<Kind::kAdd>(node)[0] * (1 / static_cast<float>(node.inputs().size()))};
}

Values read_function(NodeReader& node) {
  const auto parameter = [&](const char* name, float otherwise) {
    return node.number(name, otherwise);
  };
  return {map(onnx_function(node.kind(), parameter).value(), node.input())};
}

Values read_clip(NodeReader& node) {
  const float high = node.number("max", 2, INFINITY);
  return {map({Function::kClamp, std::min(node.number("min", 1, -INFINITY), high), high},
              node.input())};
}

Values read_celu(NodeReader& node) {
  const float alpha = node.number("alpha", 1);
  return {map({Function::kElu, 1, alpha}, node.input() * (1 / alpha))};
}

Values read_gelu(NodeReader& node) {
  const std::string form = node.text("approximate", "none");
  if (form != "none" && form != "tanh")
    refuse("its approximation {} is unknown; the file is damaged", literal(form));
  return {map({form == "tanh" ? Function::kGeluTanh : Function::kGelu}, node.input())};
}

Values read_swish(NodeReader& node) {
  const float alpha = node.number("alpha", 1);
  const Value x = node.input();
  return {alpha == 1 ? map({Function::kSilu}, x) : x * map({Function::kLogistic}, x * alpha)};
}

Values read_power(NodeReader& node) {
  if (node.input(1)->size() != 1) refuse("only one exponent is supported; replace the layer");
  const Value y = power(node.input(), node.input(1)->floats()[0]);
  return {reshape(y, with_rank(y->shape, node.input(1)->rank()))};
}

Values read_dropout(NodeReader& node) {
  for (const char* name : {"ratio", "seed"}) node.has(name);
  if (node.number("", 2, 0) != 0) refuse("it is in training mode; export the model after eval()");
  return {node.input()};
}

}  // namespace

std::optional<op::Unary> onnx_function(const std::string& kind, const ParameterSource& parameter) {
  if (kind == "Abs") return op::Unary{Function::kAbs};
  if (kind == "Elu") return op::Unary{Function::kElu, parameter("alpha", 1), 1};
  if (kind == "Erf") return op::Unary{Function::kErf};
  if (kind == "Exp") return op::Unary{Function::kExp};
  if (kind == "HardSigmoid")
    return op::Unary{Function::kHardSigmoid, parameter("alpha", 0.2F), parameter("beta", 0.5F)};
  if (kind == "HardSwish") return op::Unary{Function::kHardSwish};
  if (kind == "LeakyRelu") return op::Unary{Function::kLeakyRelu, parameter("alpha", 0.01F)};
  if (kind == "Log") return op::Unary{Function::kLog};
  if (kind == "Relu") return op::Unary{Function::kClamp, 0, INFINITY};
  if (kind == "Selu")
    return op::Unary{Function::kElu, parameter("alpha", 1.67326319F),
                     parameter("gamma", 1.05070102F)};
  if (kind == "Sigmoid") return op::Unary{Function::kLogistic};
  if (kind == "Softplus") return op::Unary{Function::kSoftplus};
  if (kind == "Softsign") return op::Unary{Function::kSoftsign};
  if (kind == "Sqrt") return op::Unary{Function::kSqrt};
  if (kind == "Tanh") return op::Unary{Function::kTanh};
  if (kind == "ThresholdedRelu") return op::Unary{Function::kThreshold, parameter("alpha", 1), 0};
  return {};
}

std::vector<OnnxEntry> onnx_functions() {
  std::vector<OnnxEntry> entries = {
      {"Add", read_arithmetic<Kind::kAdd>},
      {"Celu", read_celu},
      {"Clip", read_clip, "constant bounds"},
      {"Div", read_arithmetic<Kind::kDiv>},
      {"Dropout", read_dropout, "costs nothing"},
      {"Gelu", read_gelu},
      {"Max", read_arithmetic<Kind::kMaximum>},
      {"Mean", read_mean},
      {"Min", read_arithmetic<Kind::kMinimum>},
      {"Mish", [](NodeReader& n) { return Values{mish(n.input())}; }},
      {"Mul", read_arithmetic<Kind::kMul>},
      {"Neg", [](NodeReader& n) { return Values{-n.input()}; }},
      {"PRelu", read_arithmetic<Kind::kPrelu>},
      {"Pow", read_power, "one constant exponent"},
      {"Reciprocal", [](NodeReader& n) { return Values{reciprocal(n.input())}; }},
      {"Sub", read_arithmetic<Kind::kSub>},
      {"Sum", read_arithmetic<Kind::kAdd>},
      {"Swish", read_swish},
  };
  for (const char* kind :
       {"Abs", "Elu", "Erf", "Exp", "HardSigmoid", "HardSwish", "LeakyRelu", "Log", "Relu", "Selu",
        "Sigmoid", "Softplus", "Softsign", "Sqrt", "Tanh", "ThresholdedRelu"}) {
    entries.push_back({kind, read_function});
  }
  return entries;
}

}  // namespace kilonet::compiler

// The ONNX operators that work value by value.
#include "builder/logic.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

using BinaryKind = op::Binary::Kind;

/// Those without parameters.
const std::map<std::string_view, Function> kPlainFunctions = {{"Atan", Function::kAtan},
                                                              {"Ceil", Function::kCeil},
                                                              {"Cos", Function::kCos},
                                                              {"Erf", Function::kErf},
                                                              {"Exp", Function::kExp},
                                                              {"Floor", Function::kFloor},
                                                              {"HardSwish", Function::kHardSwish},
                                                              {"Log", Function::kLog},
                                                              {"Round", Function::kRound},
                                                              {"Sigmoid", Function::kLogistic},
                                                              {"Sin", Function::kSin},
                                                              {"Softplus", Function::kSoftplus},
                                                              {"Softsign", Function::kSoftsign},
                                                              {"Sqrt", Function::kSqrt},
                                                              {"Tanh", Function::kTanh}};

/// Integers of 8 and 16 bits are computed in 32.
Value widened(Value x) { return bytes_of(x->type) < 4 ? cast(x, ElementType::kInt32) : x; }

/// `y` as narrow as the node's first input.
Values narrowed(NodeReader& node, Value y) {
  return {bytes_of(node.input()->type) < 4 ? wrapped(y, node.input()->type) : y};
}

template <BinaryKind Which>
Values read_arithmetic(NodeReader& node) {
  Value result = widened(node.input());
  for (const Value other : node.inputs(1)) result = combine({Which}, result, widened(other));
  return narrowed(node, result);
}

Values read_mean(NodeReader& node) {
  return {read_arithmetic<BinaryKind::kAdd>(node)[0] *
          (1 / static_cast<float>(node.inputs().size()))};
}

Values read_function(NodeReader& node) {
  const auto parameter = [&](const char* name, float otherwise) {
    return node.number(name, otherwise);
  };
  return {map(onnx_function(node.kind(), parameter).value(), node.input())};
}

/// Narrow integers pass through floats, which hold them exactly.
Value clamped(Value x, float low, float high) {
  if (x->is_float()) return map({Function::kClamp, low, high}, x);
  const Value y = clamped(in_floats(x), low, high);
  return x->data ? cast(y, x->type) : convert(y, x.tensor());
}

Values read_clip(NodeReader& node) {
  Value x = node.input();
  const std::optional<Value> low = node.optional_input(1);
  const std::optional<Value> high = node.optional_input(2);
  if (!x->is_index() && (!low || (*low)->data) && (!high || (*high)->data)) {
    const float most = node.number("max", 2, INFINITY);
    return {clamped(x, std::min(node.number("min", 1, -INFINITY), most), most)};
  }
  x = low ? combine({BinaryKind::kMaximum}, widened(x), widened(*low)) : widened(x);
  return narrowed(node, high ? combine({BinaryKind::kMinimum}, x, widened(*high)) : x);
}

Values read_relu(NodeReader& node) {
  const Value x = node.input();
  return {x->is_index() ? combine({BinaryKind::kMaximum}, x, constant_like(x, 0))
                        : clamped(x, 0, INFINITY)};
}

template <Value (*Formula)(Value)>
Values read_formula(NodeReader& node) {
  return {Formula(node.input())};
}

/// atan(sqrt((1 - x) / (1 + x))) is half the angle.
Value arc_cosine(Value x) { return map({Function::kAtan}, power((-x + 1) / (x + 1), 0.5F)) * 2; }

Value arc_sine(Value x) {
  return map({Function::kAtan}, x / (power((-x + 1) * (x + 1), 0.5F) + 1)) * 2;
}

Value hyperbolic_cosine(Value x) {
  return (map({Function::kExp}, x) + map({Function::kExp}, -x)) * 0.5F;
}

Value hyperbolic_sine(Value x) { return map({Function::kTanh}, x) * hyperbolic_cosine(x); }

Values read_shrink(NodeReader& node) {
  const Value x = node.input();
  const Value is_large = compare(Relation::kGreater, map({Function::kAbs}, x),
                                 constant_like(x, node.number("lambd", 0.5F)));
  return {combine({BinaryKind::kMask}, x - sign(x) * node.number("bias", 0), is_large)};
}

/// An infinite divisor leaves a finite value as it is, unless that must change its sign.
Values read_modulo(NodeReader& node) {
  const Value a = widened(node.input(0));
  const Value b = widened(node.input(1));
  const bool truncates = node.flag("fmod");
  const Value y = remainder(a, b, truncates);
  if (!a->is_float()) return narrowed(node, y);
  const Value is_endless = is_infinity(map({Function::kAbs}, b), INFINITY);
  if (is_all(is_endless, 0)) return {y};
  const Value is_finite = compare(Relation::kEqual, a - a, constant_like(a, 0));
  const Value flips = compare(Relation::kLess, sign(a) * sign(b), constant_like(a, 0));
  return {select(logical_and(is_endless, is_finite), truncates ? a : select(flips, b, a), y)};
}

Values read_celu(NodeReader& node) {
  const float alpha = node.number("alpha", 1);
  if (!(alpha > 0)) refuse("its alpha is {}; make it positive", alpha);
  return {map({Function::kElu, 1, alpha}, node.input() * (1 / alpha))};
}

Values read_gelu(NodeReader& node) {
  const bool is_exact = node.choice("approximate", {"none", "tanh"}) == 0;
  return {map({is_exact ? Function::kGelu : Function::kGeluTanh}, node.input())};
}

Values read_swish(NodeReader& node) {
  const float alpha = node.number("alpha", 1);
  const Value x = node.input();
  return {alpha == 1 ? map({Function::kSilu}, x) : x * map({Function::kLogistic}, x * alpha)};
}

/// Whole numbers take a few products, since floats would lose their last digits.
Value whole_power(Value x, Value exponent) {
  const float count = exponent->data && exponent->size() == 1 ? exponent->floats()[0] : -1;
  if (!(count >= 0 && count < 64) || count != std::floor(count))
    refuse("whole numbers take only one whole, constant exponent; cast them to float first");
  Value y = broadcast(constant_like(x, 1), x->shape);
  for (int i = 0; i < static_cast<int>(count); ++i) y = y * x;
  return y;
}

Values read_power(NodeReader& node) {
  const Value x = node.input();
  const Value exponent = node.input(1);
  const Value y = x->is_index() ? whole_power(x, exponent)
                  : exponent->data && exponent->size() == 1
                      ? power(x, exponent->floats()[0])
                      : combine({BinaryKind::kPower}, x, in_floats(exponent));
  return {reshape(y, with_rank(y->shape, exponent->rank()))};
}

Values read_dropout(NodeReader& node) {
  for (const char* name : {"ratio", "seed"}) node.has(name);
  if (node.number("", 2, 0) != 0 && node.number("", 1, 0.5F) != 0)
    refuse("it is in training mode; export the model after eval()");
  if (node.output_count() < 2 || node.opset() < 10) return {node.input()};
  const Value is_kept = node.boolean(node.builder().integers({}, {1}));
  return {node.input(), broadcast(is_kept, node.input()->shape)};
}

}  // namespace

std::optional<op::Unary> onnx_function(const std::string& kind, const ParameterSource& parameter) {
  if (const auto plain = kPlainFunctions.find(kind); plain != kPlainFunctions.end())
    return op::Unary{plain->second};
  if (kind == "Elu") return op::Unary{Function::kElu, parameter("alpha", 1), 1};
  if (kind == "HardSigmoid")
    return op::Unary{Function::kHardSigmoid, parameter("alpha", 0.2F), parameter("beta", 0.5F)};
  if (kind == "LeakyRelu") return op::Unary{Function::kLeakyRelu, parameter("alpha", 0.01F)};
  if (kind == "Relu") return op::Unary{Function::kClamp, 0, INFINITY};
  if (kind == "Selu")
    return op::Unary{Function::kElu, parameter("alpha", 1.67326319F),
                     parameter("gamma", 1.05070102F)};
  if (kind == "ThresholdedRelu") return op::Unary{Function::kThreshold, parameter("alpha", 1), 0};
  return {};
}

std::vector<OnnxEntry> onnx_functions() {
  std::vector<OnnxEntry> entries = {
      {"Abs", read_formula<absolute>},
      {"Acos", read_formula<arc_cosine>},
      {"Add", read_arithmetic<BinaryKind::kAdd>},
      {"Asin", read_formula<arc_sine>},
      {"Celu", read_celu},
      {"Clip", read_clip},
      {"Cosh", read_formula<hyperbolic_cosine>},
      {"Div", read_arithmetic<BinaryKind::kDiv>},
      {"Dropout", read_dropout, "costs nothing"},
      {"Gelu", read_gelu},
      {"Max", read_arithmetic<BinaryKind::kMaximum>},
      {"Mean", read_mean},
      {"Min", read_arithmetic<BinaryKind::kMinimum>},
      {"Mish", read_formula<mish>},
      {"Mod", read_modulo},
      {"Mul", read_arithmetic<BinaryKind::kMul>},
      {"Neg", [](NodeReader& n) { return Values{-n.input()}; }},
      {"PRelu", read_arithmetic<BinaryKind::kPrelu>},
      {"Pow", read_power},
      {"Reciprocal", read_formula<reciprocal>},
      {"Relu", read_relu},
      {"Shrink", read_shrink},
      {"Sign", read_formula<sign>},
      {"Sinh", read_formula<hyperbolic_sine>},
      {"Sub", read_arithmetic<BinaryKind::kSub>},
      {"Sum", read_arithmetic<BinaryKind::kAdd>},
      {"Swish", read_swish},
      {"Tan", read_formula<tangent>},
  };
  for (const char* kind : {"Elu", "HardSigmoid", "LeakyRelu", "Selu", "ThresholdedRelu"})
    entries.push_back({kind, read_function});
  for (const auto& plain : kPlainFunctions) entries.push_back({plain.first.data(), read_function});
  return entries;
}

}  // namespace kilonet::compiler

// The TFLite operators that work value by value.
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;
using Pair = op::Binary::Kind;

template <Pair Which, typename Options>
Values read_arithmetic(Reader reader) {
  const Activation activation = activation_of(reader.find_options<Options>());
  if (!reader.input()->is_index() || !activation.is_none()) {
    Which == Pair::kDiv ? reader.compute_narrow(2) : reader.compute(2);
  }
  return {combine({Which, activation}, reader.input(0), reader.input(1))};
}

template <Pair Which>
Values read_pair(Reader reader) {
  return {combine({Which}, reader.input()->is_index() ? reader.input() : reader.real_input(),
                  reader.input(1))};
}

Values read_sum(Reader reader) {
  Value sum = reader.real_input();
  for (std::size_t i = 1; reader.has_input(i); ++i) sum = sum + reader.input(i);
  return {sum};
}

Values read_power(Reader reader) {
  const Floats exponents = reader.input(1)->floats();
  if (exponents.size() != 1) refuse("only one exponent is supported; replace the layer");
  return {power(reader.real_input(), exponents[0])};
}

Values float_or_int8(Reader reader, const op::Unary& unary) {
  reader.compute_narrow();
  return {map(unary, reader.input())};
}

Values rectifier(Reader reader, const op::Unary& unary) {
  reader.compute();
  if (unary.a < 0 && reader.input()->type == ElementType::kInt16)
    refuse("a negative alpha is not supported in int16; use int8 or float32");
  return {map(unary, reader.input())};
}

Values real(Reader reader, const op::Unary& unary) { return {map(unary, reader.real_input())}; }

Values read_gelu(Reader reader) {
  const auto* options = reader.find_options<tflite::GeluOptions>();
  return real(reader, {options != nullptr && options->approximate() ? Function::kGeluTanh
                                                                    : Function::kGelu});
}

Values convert(Reader reader) {
  reader.builder().produce(reader.output());
  return {reader.builder().apply(op::Unary{Function::kIdentity}, {reader.input()})};
}

Values read_quantize(Reader reader) {
  require_type(reader.input().tensor(),
               {ElementType::kFloat32, ElementType::kInt8, ElementType::kUint8, ElementType::kInt16,
                ElementType::kInt32});
  require_type(reader.output(),
               {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16, ElementType::kInt32});
  return convert(reader);
}

/// Constants may be float16, or have a scale for each channel.
Values read_dequantize(Reader reader) {
  if (!reader.input()->data)
    require_type(reader.input().tensor(),
                 {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16});
  require_type(reader.output(), {ElementType::kFloat32});
  return convert(reader);
}

Values read_cast(Reader reader) {
  if (!reader.input()->scaling.scales.empty())
    refuse("a cast of quantised values is not supported; dequantise them");
  return {cast(reader.input(), reader.output().type)};
}

}  // namespace

std::vector<Entry> tflite_functions() {
  constexpr const char* kReal = "float32";
  constexpr const char* kBoth = "float32, int8";
  constexpr const char* kAll = "float32, int8, int16";
  return {
      {Kind::ABS, [](Reader r) { return real(r, {Function::kAbs}); }, kReal},
      {Kind::ADD, read_arithmetic<Pair::kAdd, tflite::AddOptions>, kAll},
      {Kind::ADD_N, read_sum, kReal},
      {Kind::CAST, read_cast, "of constants"},
      {Kind::DEQUANTIZE, read_dequantize, "int8, uint8, int16 or float16 weights to float32"},
      {Kind::DIV, read_arithmetic<Pair::kDiv, tflite::DivOptions>, kBoth},
      {Kind::ELU,
       [](Reader r) {
         return real(r, {Function::kElu, 1, 1});
       },
       kReal},
      {Kind::EXP, [](Reader r) { return real(r, {Function::kExp}); }, kReal},
      {Kind::GELU, read_gelu, kReal},
      {Kind::HARD_SWISH, [](Reader r) { return real(r, {Function::kHardSwish}); }, kReal},
      {Kind::LEAKY_RELU,
       [](Reader r) {
         return rectifier(r, {Function::kLeakyRelu, r.options<tflite::LeakyReluOptions>().alpha()});
       },
       kAll},
      {Kind::LOG, [](Reader r) { return real(r, {Function::kLog}); }, kReal},
      {Kind::LOGISTIC, [](Reader r) { return float_or_int8(r, {Function::kLogistic}); }, kBoth},
      {Kind::MAXIMUM, read_pair<Pair::kMaximum>, kReal},
      {Kind::MINIMUM, read_pair<Pair::kMinimum>, kReal},
      {Kind::MUL, read_arithmetic<Pair::kMul, tflite::MulOptions>, kAll},
      {Kind::NEG, [](Reader r) { return Values{-r.input()}; }, kReal},
      {Kind::POW, read_power, "float32; one constant exponent"},
      {Kind::PRELU, read_pair<Pair::kPrelu>, kReal},
      {Kind::QUANTIZE, read_quantize, "float32 or integers to int8, uint8, int16 or int32"},
      {Kind::RELU,
       [](Reader r) {
         return rectifier(r, {Function::kClamp, 0, INFINITY});
       },
       kAll},
      {Kind::RELU6,
       [](Reader r) {
         return rectifier(r, {Function::kClamp, 0, 6});
       },
       kAll},
      {Kind::RELU_0_TO_1,
       [](Reader r) {
         return real(r, {Function::kClamp, 0, 1});
       },
       kReal},
      {Kind::RELU_N1_TO_1,
       [](Reader r) {
         return real(r, {Function::kClamp, -1, 1});
       },
       kReal},
      {Kind::RSQRT, [](Reader r) { return Values{reciprocal(power(r.real_input(), 0.5F))}; },
       kReal},
      {Kind::SQRT, [](Reader r) { return real(r, {Function::kSqrt}); }, kReal},
      {Kind::SQUARE, [](Reader r) { return Values{power(r.real_input(), 2)}; }, kReal},
      {Kind::SQUARED_DIFFERENCE,
       [](Reader r) { return Values{power(r.real_input() - r.input(1), 2)}; }, kReal},
      {Kind::SUB, read_arithmetic<Pair::kSub, tflite::SubOptions>, kAll},
      {Kind::TANH, [](Reader r) { return float_or_int8(r, {Function::kTanh}); }, kBoth},
  };
}

}  // namespace kilonet::compiler

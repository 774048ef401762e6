// The TFLite operators of one value, and the changes of type.
#include "builder/logic.hpp"
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;
using F = Function;

template <Function Which, int A = 0, int B = 0>
Values read_real(Reader reader) {
  return {map({Which, A, B}, reader.real_input())};
}

template <Function Which, int A = 0, int B = 0>
Values read_narrow(Reader reader) {
  reader.compute_narrow();
  return {map({Which, A, B}, reader.input())};
}

template <Function Which, int A = 0, int B = 0>
Values read_scaled(Reader reader) {
  reader.compute();
  return {map({Which, A, B}, reader.input())};
}

Values read_abs(Reader reader) {
  reader.compute_or_count();
  return {absolute(reader.input())};
}

Values read_relu(Reader reader) {
  reader.compute();
  return {relu(reader.input())};
}

/// TFLite Micro keeps the input's scale, whatever the output's is.
Values read_relu6(Reader reader) {
  reader.compute();
  const Value x = reader.input();
  if (!x->rounds_as_uint8()) reader.builder().produce(x.tensor());
  return {map({F::kClamp, 0, 6}, x)};
}

/// TFLite Micro rounds a product with a negative alpha before it changes the sign.
Values read_leaky_relu(Reader reader) {
  reader.compute();
  const float alpha = reader.options<tflite::LeakyReluOptions>().alpha();
  if (alpha < 0 && reader.input()->type == ElementType::kInt16)
    return {map({F::kAbs}, map({F::kLeakyRelu, -alpha}, reader.input()))};
  return {map({F::kLeakyRelu, alpha}, reader.input())};
}

Values read_gelu(Reader reader) {
  const auto* options = reader.find_options<tflite::GeluOptions>();
  return options != nullptr && options->approximate() ? read_narrow<F::kGeluTanh>(reader)
                                                      : read_narrow<F::kGelu>(reader);
}

Values read_inverse_root(Reader reader) {
  reader.compute_narrow();
  const Value x = reader.input();
  return {x->is_float() ? reciprocal(power(x, 0.5F)) : map({F::kPower, -0.5F}, x)};
}

Values convert(Reader reader) {
  reader.builder().produce(reader.stored_output());
  return {reader.builder().apply(op::Unary{F::kIdentity}, {reader.stored_input()})};
}

Values read_quantize(Reader reader) {
  require_type(reader.stored_input().tensor(),
               {ElementType::kFloat32, ElementType::kInt8, ElementType::kUint8, ElementType::kInt16,
                ElementType::kInt32});
  require_type(reader.stored_output(),
               {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16, ElementType::kInt32});
  reader.require_scales(1);
  return convert(reader);
}

/// Constants may be float16, or have a scale for each channel.
Values read_dequantize(Reader reader) {
  if (!reader.stored_input()->data) {
    require_type(reader.stored_input().tensor(),
                 {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16});
    reader.require_scales(1);
  }
  require_type(reader.output(), {ElementType::kFloat32});
  return convert(reader);
}

/// The raw values of a tensor, as real ones. Floats find those of up to 16 bits exactly.
Value raw_values(Value x) {
  if (x->scale() == 1 && x->zero_point() == 0) return x;
  require_type(x.tensor(), {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16});
  const Value steps = cast(x, ElementType::kFloat32) * (1 / x->scale());
  return map({F::kRound}, steps + static_cast<float>(x->zero_point()));
}

/// An integer that the new type cannot hold wraps, as in C++.
Values read_cast(Reader reader) {
  const Value source = reader.stored_input();
  Value x = raw_values(source);
  if (reader.gives_truth()) return {truth_of(x)};
  const ElementType type = reader.stored_output().type;
  const auto [low, high] = limits_of(type);
  if (bytes_of(type) < 4 && !source->is_float() && !reader.takes_truth() &&
      (limits_of(source->type).low < low || limits_of(source->type).high > high)) {
    x = cast(x, ElementType::kInt32);
    const Value count = constant_like(x, static_cast<float>(high - low + 1));
    x = remainder(x, count, true);
    x = x + count * (compare(Relation::kLess, x, constant_like(x, static_cast<float>(low))) -
                     compare(Relation::kGreater, x, constant_like(x, static_cast<float>(high))));
  }
  return {cast(x, type)};
}

}  // namespace

std::vector<TfliteEntry> tflite_functions() {
  using namespace scope;
  return {
      {Kind::ABS, read_abs, kNumbers},
      {Kind::CAST, read_cast, kAny},
      {Kind::CEIL, read_real<F::kCeil>, kReal},
      {Kind::COS, read_real<F::kCos>, kReal},
      {Kind::DEQUANTIZE, read_dequantize, "int8, uint8, int16 or float16 weights to float32"},
      {Kind::ELU, read_narrow<F::kElu, 1, 1>, kNarrow},
      {Kind::EXP, read_narrow<F::kExp>, kNarrow},
      {Kind::FLOOR, read_real<F::kFloor>, kReal},
      {Kind::GELU, read_gelu, kNarrow},
      {Kind::HARD_SWISH, read_narrow<F::kHardSwish>, kNarrow},
      {Kind::LEAKY_RELU, read_leaky_relu, kScaled},
      {Kind::LOG, read_narrow<F::kLog>, kNarrow},
      {Kind::LOGICAL_NOT, [](Reader r) { return Values{logical_not(r.stored_input())}; }, kTruths},
      {Kind::LOGISTIC, read_scaled<F::kLogistic>, kScaled},
      {Kind::NEG, [](Reader r) { return Values{-r.unscaled_input()}; }, kUnscaled},
      {Kind::QUANTIZE, read_quantize, "float32 or integers to int8, uint8, int16 or int32"},
      {Kind::RELU, read_relu, kScaled},
      {Kind::RELU6, read_relu6, kScaled},
      {Kind::RELU_0_TO_1, read_scaled<F::kClamp, 0, 1>, kScaled},
      {Kind::RELU_N1_TO_1, read_scaled<F::kClamp, -1, 1>, kScaled},
      {Kind::ROUND, read_real<F::kRound>, kReal},
      {Kind::RSQRT, read_inverse_root, kNarrow},
      {Kind::SIGN, [](Reader r) { return Values{sign(r.unscaled_input())}; }, kUnscaled},
      {Kind::SIN, read_real<F::kSin>, kReal},
      {Kind::SQRT, read_real<F::kSqrt>, kReal},
      {Kind::SQUARE, [](Reader r) { return Values{power(r.unscaled_input(), 2)}; }, kUnscaled},
      {Kind::TANH, read_scaled<F::kTanh>, kScaled},
  };
}

}  // namespace kilonet::compiler

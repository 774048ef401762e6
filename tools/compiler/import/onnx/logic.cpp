// ONNX's comparisons, choices and casts.
#include "builder/logic.hpp"

#include <cfloat>

#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

template <Relation Which>
Values read_comparison(NodeReader& node) {
  return {node.boolean(compare(Which, node.input(0), node.input(1)))};
}

template <Value (*Join)(Value, Value)>
Values read_junction(NodeReader& node) {
  return {node.boolean(Join(node.truth(0), node.truth(1)))};
}

Value logical_xor(Value a, Value b) {
  return logical_and(logical_or(a, b), logical_not(logical_and(a, b)));
}

Values read_is_nan(NodeReader& node) {
  return {node.boolean(compare(Relation::kUnequal, node.input(), node.input()))};
}

Values read_is_infinite(NodeReader& node) {
  const auto side = [&](const char* wanted, float infinity) {
    return is_infinity(node.input(), infinity) * (node.flag(wanted, true) ? 1.0F : 0.0F);
  };
  return {node.boolean(
      logical_or(side("detect_negative", -INFINITY), side("detect_positive", INFINITY)))};
}

Values read_equal(NodeReader& node) {
  for (const float infinity : {-INFINITY, INFINITY}) {
    for (const std::size_t side : {0, 1}) {
      if (!is_all(node.input(side), infinity) || node.input(side)->size() == 0) continue;
      const Value x = broadcast(node.input(1 - side), node.input(side)->shape);
      return {node.boolean(is_infinity(x, infinity))};
    }
  }
  return read_comparison<Relation::kEqual>(node);
}

Value cast_input(NodeReader& node, ElementType type) {
  for (const char* only_for_float8 : {"saturate", "round_mode"}) node.has(only_for_float8);
  const bool widens_byte = node.input()->has_format_of(boolean_format()) && bytes_of(type) >= 4;
  return wrapped(widens_byte ? node.truth() : node.input(), type);
}

/// A float constant as float16 holds it: with 11 bits, in steps of 2^-24 or more, up to 65504.
Value in_half_precision(Value x) {
  Floats values = x->floats();
  for (float& value : values) {
    if (!std::isnormal(value)) continue;
    const int step = std::max(std::ilogb(value) - 10, -24);
    value = std::ldexp(std::rint(std::ldexp(value, -step)), step);
    if (std::abs(value) > 65504) value *= INFINITY;
  }
  return values == x->floats() ? x : x.builder().floats(x->shape, values);
}

Values read_cast(NodeReader& node) {
  const std::int64_t code = node.integer("to", 0);
  if (is_foreign_float(code) && !node.input()->data)
    refuse("only float32 is supported at run time; export the model in that");
  if (code == kOnnxHalf) return {in_half_precision(cast_input(node, ElementType::kFloat32))};
  if (code != kOnnxBool) return {cast_input(node, onnx_type(code))};
  const Value x =
      cast_input(node, node.input()->is_index() ? node.input()->type : ElementType::kFloat32);
  return {node.boolean(truth_of(x))};
}

Values read_cast_like(NodeReader& node) {
  const ElementType type = node.input(1)->type;
  if (type == ElementType::kUint8) refuse("it is not supported to uint8 or boolean; use Cast");
  return {cast_input(node, type)};
}

Values read_where(NodeReader& node) { return {select(node.truth(), node.input(1), node.input(2))}; }

}  // namespace

Value is_infinity(Value x, float infinity) {
  if (x->data) return compare(Relation::kEqual, x, constant_like(x, infinity));
  return compare(infinity < 0 ? Relation::kAtMost : Relation::kAtLeast, x,
                 constant_like(x, std::copysign(FLT_MAX, infinity)));
}

Value wrapped(Value x, ElementType type) {
  if (x->data || x->is_float() || bytes_of(type) >= 4) return cast(x, type);
  const auto [low, high] = limits_of(type);
  if (limits_of(x->type).low >= low && limits_of(x->type).high <= high) return cast(x, type);
  const Value wide = cast(x, ElementType::kInt32);
  const Value period = constant_like(wide, static_cast<float>(high - low + 1));
  const Value start = constant_like(wide, static_cast<float>(low));
  return cast(
      remainder(remainder(wide, period, true) - start + period + period, period, true) + start,
      type);
}

std::vector<OnnxEntry> onnx_logic() {
  return {
      {"And", read_junction<logical_and>},
      {"Cast", read_cast, "to float32, boolean, int8, uint8, int16, int32 or int64"},
      {"CastLike", read_cast_like, "to float32, int8, int16, int32 or int64"},
      {"Equal", read_equal},
      {"Greater", read_comparison<Relation::kGreater>},
      {"GreaterOrEqual", read_comparison<Relation::kAtLeast>},
      {"IsInf", read_is_infinite},
      {"IsNaN", read_is_nan},
      {"Less", read_comparison<Relation::kLess>},
      {"LessOrEqual", read_comparison<Relation::kAtMost>},
      {"Not", [](NodeReader& n) { return Values{n.boolean(logical_not(n.truth()))}; }},
      {"Or", read_junction<logical_or>},
      {"Where", read_where},
      {"Xor", read_junction<logical_xor>},
  };
}

}  // namespace kilonet::compiler

// The ONNX operators that exporters compute shapes and constants with. Booleans are 0 and 1.
#include <cmath>

#include "import/onnx/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

Values read_constant(NodeReader& node) {
  Builder& builder = node.builder();
  if (node.has("value_float")) return {builder.floats({}, node.numbers("value_float"))};
  if (node.has("value_int")) return {builder.integers({}, node.integers("value_int"))};
  const Floats floats = node.numbers("value_floats");
  const Integers integers = node.integers("value_ints");
  if (node.has("value_floats")) return {builder.floats({static_cast<int>(floats.size())}, floats)};
  if (node.has("value_ints"))
    return {builder.integers({static_cast<int>(integers.size())}, integers)};
  if (!node.has("value")) refuse("only constants of numbers are supported; replace it");
  Tensor tensor = node.tensor("value");
  tensor.mark_as_stored(node.output_name());
  return {builder.declare(tensor)};
}

Values read_filled(NodeReader& node) {
  const Value value = node.has("value") ? node.builder().declare(node.tensor("value"))
                                        : node.builder().floats({}, {0});
  return {broadcast(reshape(value, {}), to_ints(node.input()->integers()))};
}

Values read_shape(NodeReader& node) {
  const Shape& shape = node.input()->shape;
  const Value all = node.builder().integers({node.input()->rank()}, {shape.begin(), shape.end()});
  return {slice(all, 0, {node.integer("start", 0), node.integer("end", INT64_MAX)})};
}

Values read_range(NodeReader& node) {
  const auto scalar = [&](std::size_t index) {
    return reshape(node.input(index), {})->floats()[0];
  };
  const float count = std::ceil((scalar(1) - scalar(0)) / scalar(2));
  if (!(std::abs(count) < 1 << 24)) refuse("it has {} values; export the model again", count);
  const Axes steps = axes_between(0, static_cast<int>(count));
  const Value indices =
      node.builder().integers({static_cast<int>(steps.size())}, {steps.begin(), steps.end()});
  return {node.input(0) + cast(indices, node.input()->type) * node.input(2)};
}

/// A function of constants that broadcast.
template <typename Fold>
Value folded(Value a, Value b, Fold fold) {
  Floats values = broadcast(a, b->shape)->floats();
  const Value others = broadcast(b, a->shape);
  const Floats second = others->floats();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = fold(values[i], second[i]);
  return a.builder().floats(others->shape, values);
}

Value differs_from_zero(Value x) {
  return cast(folded(x, x, [](float value, float /*same*/) { return value != 0 ? 1.0F : 0.0F; }),
              ElementType::kInt64);
}

Values read_cast(NodeReader& node) {
  const std::int64_t code = node.integer("to", 0);
  for (const char* only_for_float8 : {"saturate", "round_mode"}) node.has(only_for_float8);
  if (code == kOnnxBool) return {differs_from_zero(node.input())};
  const ElementType type = onnx_type(code);
  if (type == ElementType::kFloat32 && code != kOnnxFloat && !node.input()->data) {
    refuse("only float32 is supported at run time; export the model in that");
  }
  return {cast(node.input(), type)};
}

Values read_equal(NodeReader& node) {
  return {cast(
      folded(node.input(0), node.input(1), [](float a, float b) { return a == b ? 1.0F : 0.0F; }),
      ElementType::kInt64)};
}

Values read_not(NodeReader& node) {
  const Value x = node.input();
  return {cast(node.builder().integers({}, {1}), x->type) - x};
}

Values read_modulo(NodeReader& node) {
  const bool truncates = node.flag("fmod");
  const auto remainder = [=](float a, float b) {
    return truncates ? std::fmod(a, b) : a - b * std::floor(a / b);
  };
  return {cast(folded(node.input(0), node.input(1), remainder), node.input()->type)};
}

template <bool Up>
Values read_rounding(NodeReader& node) {
  return {folded(node.input(), node.input(),
                 [](float x, float /*same*/) { return Up ? std::ceil(x) : std::floor(x); })};
}

Values read_where(NodeReader& node) {
  const Value chosen = cast(node.input(0), node.input(1)->type);
  const Value others = cast(node.builder().integers({}, {1}), chosen->type) - chosen;
  return {combine({Kind::kMask}, node.input(1), chosen) +
          combine({Kind::kMask}, node.input(2), others)};
}

}  // namespace

std::vector<OnnxEntry> onnx_constants() {
  constexpr const char* kFolded = "of constants";
  return {
      {"Cast", read_cast, "of constants, and of 8-bit inputs to float"},
      {"CastLike", [](NodeReader& n) { return Values{cast(n.input(0), n.input(1)->type)}; },
       kFolded},
      {"Ceil", read_rounding<true>, kFolded},
      {"Constant", read_constant},
      {"ConstantOfShape", read_filled},
      {"Equal", read_equal, kFolded},
      {"Floor", read_rounding<false>, kFolded},
      {"Greater",
       [](NodeReader& n) { return Values{combine({Kind::kGreater}, n.input(0), n.input(1))}; },
       "for Where"},
      {"Less",
       [](NodeReader& n) { return Values{combine({Kind::kGreater}, n.input(1), n.input(0))}; },
       "for Where"},
      {"Mod", read_modulo, kFolded},
      {"Not", read_not, "for Where"},
      {"Range", read_range, kFolded},
      {"Shape", read_shape},
      {"Size", [](NodeReader& n) { return Values{n.builder().integers({}, {n.input()->size()})}; }},
      {"Where", read_where},
  };
}

}  // namespace kilonet::compiler

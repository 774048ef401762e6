// The layers that work value by value.
#include "integers/linear_sum.hpp"
#include "integers/rescaling.hpp"
#include "integers/tables.hpp"
#include "kilonet/layers/broadcast.hpp"
#include "kilonet/layers/quantise.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using Kind = op::Binary::Kind;

struct BroadcastShapes {
  Shape a;
  Shape b;
  Shape out;
};

/// Joins neighbouring axes along which the same operands repeat, so that runs are long.
BroadcastShapes join_axes(const Shape& a, const Shape& b, const Shape& out) {
  BroadcastShapes joined = {{1}, {1}, {1}};
  for (std::size_t axis = 0; axis < out.size(); ++axis) {
    if (out[axis] == 1) continue;
    const bool alike =
        (joined.a.back() == 1) == (a[axis] == 1) && (joined.b.back() == 1) == (b[axis] == 1);
    if (joined.out.back() > 1 && !alike) {
      for (Shape* shape : {&joined.a, &joined.b, &joined.out}) shape->push_back(1);
    }
    joined.a.back() *= a[axis];
    joined.b.back() *= b[axis];
    joined.out.back() *= out[axis];
  }
  return joined;
}

/// Whether a function of two values needs their scales as data.
bool is_rescaled(const Tensor& out) { return bytes_of(out.type) < 4 && !out.is_q(); }

Literal rescale_of(Kind kind, const Tensor& a, const Tensor& b, const Tensor& out) {
  if (!is_rescaled(out) || kind == Kind::kMaximum || kind == Kind::kMinimum) return braced({});
  if (kind == Kind::kPrelu) {
    const PreluRescale prelu = prelu_rescale(a, b, out);
    return braced({constant(prelu.a_zero_point), constant(prelu.b_zero_point),
                   constant(prelu.above), constant(prelu.below), constant(prelu.zero_point)});
  }
  if (kind == Kind::kSquaredDifference) {
    const DistanceRescale distance = distance_rescale(a, b, out);
    return braced({constant(distance.a_zero_point), constant(distance.b_zero_point),
                   constant(distance.a_multiplier), constant(distance.b_multiplier),
                   constant(distance.output)});
  }
  if (kind == Kind::kAdd || kind == Kind::kSub) {
    const AddRescale sum = add_rescale(a, b, out, kind == Kind::kSub);
    return braced({constant(sum.a_zero_point), constant(sum.b_zero_point),
                   constant(sum.b_multiplier), constant(sum.output)});
  }
  const MulRescale product = kind == Kind::kMul ? mul_rescale(a, b, out) : div_rescale(a, b, out);
  return braced(
      {constant(product.a_zero_point), constant(product.b_zero_point), constant(product.output)});
}

/// Completes a layer from one integer format to another.
void map_integers(Layer& layer, const op::Unary& unary, const Operands& operands) {
  const ElementType type = operands.output().type;
  if (bytes_of(operands.input().type) == 1 && bytes_of(type) == 1) {
    layer.name = "Lookup";
    layer.constants.add("table", constant(lookup_table(unary, operands), type));
  } else if (!follows_formula(operands) &&
             (unary.function == Function::kLogistic || unary.function == Function::kTanh)) {
    const auto [factor, shift] = squash_factor(unary.function, operands.input(), operands.output());
    layer.name = "Squash";
    layer.arguments.push_back(spell(unary.function));
    layer.constants.add("factor", constant(factor)).add("shift", constant(shift));
  } else if (suits_convert(unary.function)) {
    const ConvertConstants<std::int32_t> convert = convert_constants(unary, operands);
    layer.name = "Convert";
    layer.constants.add("zero_point", constant(convert.zero_point))
        .add("below", constant(convert.below))
        .add("above", constant(convert.above))
        .add("bounds", constant(convert.bounds, type));
  } else if (const std::vector<std::int32_t> knots = octave_knots(unary, operands);
             !knots.empty()) {
    layer.name = "InterpolateByOctaves";
    layer.constants.add("knots", constant(knots, type));
  } else {
    layer.name = "Interpolate";
    const Pieces pieces = pieces_of(unary, operands);
    layer.constants.add("zoom", constant(pieces.zoom, type))
        .add("knots", constant(pieces.knots, type));
  }
}

/// For an affine sum or difference.
std::optional<Layer> linear_layer(const op::Binary& binary, const Operands& operands) {
  const Tensor& out = operands.output();
  const bool suits = out.type == ElementType::kInt8 && !operands.graph.updatable &&
                     operands.input(0).shape == operands.input(1).shape;
  const std::optional<LinearSum> sum = suits ? linear_sum(binary, operands) : std::nullopt;
  if (!sum) return std::nullopt;
  Layer layer;
  layer.name = "LinearAdd";
  layer.arguments = {spell_tensor(out, {out.size()}), std::to_string(sum->shift)};
  layer.constants.add("a_factor", constant(sum->a_factor))
      .add("b_factor", constant(sum->b_factor))
      .add("offset", constant(sum->offset))
      .add("bounds", bounds_constant(binary.activation, out));
  layer.inputs = operands.node.inputs;
  layer.leads = {0, 0};
  return layer;
}

}  // namespace

Layer lower(const op::Binary& binary, const Operands& operands, Tuning tuning) {
  constexpr const char* kNames[] = {
      "Add",     "Sub",     "Mul",   "Div",  "Maximum", "Minimum",   "Prelu",
      "Greater", "AtLeast", "Equal", "Mask", "Power",   "Remainder", "SquaredDifference"};
  const Tensor& out = operands.output();
  // An affine sum takes the operand of the larger scale first. If scales may change, that is data.
  const bool is_affine_sum =
      is_rescaled(out) && (binary.kind == Kind::kAdd || binary.kind == Kind::kSub);
  if (is_affine_sum && tuning.target != Target::kPortable) {
    if (std::optional<Layer> layer = linear_layer(binary, operands)) return *std::move(layer);
  }
  const bool second_leads = is_affine_sum && operands.input(1).scale() > operands.input(0).scale();
  const bool unordered = is_affine_sum && operands.graph.updatable;
  const bool swaps = second_leads && !unordered;
  const Tensor& a = operands.input(swaps ? 1 : 0);
  const Tensor& b = operands.input(swaps ? 0 : 1);
  const BroadcastShapes shapes = join_axes(a.shape, b.shape, out.shape);

  Layer layer;
  layer.name =
      swaps && binary.kind == Kind::kSub ? "SubFrom" : kNames[static_cast<int>(binary.kind)];
  layer.arguments = {spell_tensor(a, shapes.a), spell_tensor(b, shapes.b),
                     spell_tensor(out, shapes.out)};
  layer.constants
      .add("rescale", rescale_of(binary.kind, operands.input(second_leads ? 1 : 0),
                                 operands.input(second_leads ? 0 : 1), out))
      .add("bounds", bounds_constant(binary.activation, out));
  if (unordered) {
    layer.name = "Unordered" + layer.name;
    layer.constants.add("second_leads", constant(second_leads ? 1 : 0));
  }
  layer.inputs = {operands.node.inputs[swaps ? 1 : 0], operands.node.inputs[swaps ? 0 : 1]};
  layer.leads = {detail::broadcast_lead(a.bytes(), out.bytes()),
                 detail::broadcast_lead(b.bytes(), out.bytes())};
  return layer;
}

Layer lower(const op::Unary& unary, const Operands& operands) {
  const Tensor& in = operands.input();
  const Tensor& out = operands.output();
  Layer layer = simple_layer("", operands, {in.size()}, {in.size()});
  layer.leads = {detail::conversion_lead(in.bytes(), out.bytes())};
  if (in.is_float() && out.is_float()) {
    layer.name = "Map";
    layer.arguments.push_back(spell(unary.function));
    layer.constants.add("a", constant(unary.a)).add("b", constant(unary.b));
  } else if (out.is_index() && (in.is_float() || in.is_index())) {
    layer.name = "Cast";
  } else if (!in.is_float() && !out.is_float()) {
    map_integers(layer, unary, operands);
  } else {
    const Tensor& integers = in.is_float() ? out : in;
    layer.name = in.is_float() ? "Quantise" : "Dequantise";
    layer.constants.add("scale", constant(integers.scale()))
        .add("zero_point", constant(integers.zero_point()));
  }
  return layer;
}

}  // namespace kilonet::compiler

// The layers that work value by value.
#include "kilonet/layers/broadcast.hpp"
#include "kilonet/layers/quantize.hpp"
#include "kilonet/numeric/functions.hpp"
#include "quantise/rescaling.hpp"
#include "quantise/tables.hpp"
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

Constants rescale_of(Kind kind, const Tensor& a, const Tensor& b, const Tensor& out) {
  if (out.is_float() || out.is_q()) return Constants::like<NoConstants>({{"rescale", "{}"}});
  if (kind == Kind::kAdd || kind == Kind::kSub) {
    const AddRescale rescale = add_rescale(a, b, out, kind == Kind::kSub);
    return Constants::like<AddRescale>(
        {{"rescale", fmt::format("{{{}, {}, {}, {}}}", rescale.a_zero_point, rescale.b_zero_point,
                                 spell(rescale.b_multiplier), spell(rescale.output))}});
  }
  const MulRescale rescale = kind == Kind::kMul ? mul_rescale(a, b, out) : div_rescale(a, b, out);
  return Constants::like<MulRescale>(
      {{"rescale", fmt::format("{{{}, {}, {}}}", rescale.a_zero_point, rescale.b_zero_point,
                               spell(rescale.output))}});
}

/// Completes a layer from one integer format to another.
void map_integers(Layer& layer, const op::Unary& unary, const Operands& operands) {
  const int out_bytes = bytes_of(operands.output().type);
  if (bytes_of(operands.input().type) == 1 && out_bytes == 1) {
    layer.name = "Lookup";
    layer.constants.add(table_field("table", lookup_table(unary, operands)), 1, 256);
  } else if (suits_convert(unary.function)) {
    const ConvertConstants<std::int32_t> convert = convert_constants(unary, operands);
    layer.name = "Convert";
    layer.constants.add({"zero_point", std::to_string(convert.zero_point)}, 4)
        .add({"below", spell(convert.below)}, 4, 3)
        .add({"above", spell(convert.above)}, 4, 3)
        .add({"bounds", spell(convert.bounds)}, out_bytes, 2);
  } else {
    layer.name = "Interpolate";
    layer.constants.add(table_field("knots", knots_of(unary, operands)), 2, detail::kKnots);
  }
}

}  // namespace

Layer lower(const op::Binary& binary, const Operands& operands) {
  constexpr const char* kNames[] = {"Add",     "Sub",   "Mul",     "Div", "Maximum",
                                    "Minimum", "Prelu", "Greater", "Mask"};
  const Tensor& out = operands.output();
  // An affine sum takes the operand of the larger scale first.
  const bool swaps = !out.is_float() && !out.is_q() &&
                     (binary.kind == Kind::kAdd || binary.kind == Kind::kSub) &&
                     operands.input(1).scale() > operands.input(0).scale();
  const Tensor& a = operands.input(swaps ? 1 : 0);
  const Tensor& b = operands.input(swaps ? 0 : 1);
  const BroadcastShapes shapes = join_axes(a.shape, b.shape, out.shape);

  Layer layer;
  layer.name =
      swaps && binary.kind == Kind::kSub ? "SubFrom" : kNames[static_cast<int>(binary.kind)];
  layer.arguments = {spell_tensor(a, shapes.a), spell_tensor(b, shapes.b),
                     spell_tensor(out, shapes.out)};
  layer.constants = rescale_of(binary.kind, a, b, out);
  add_bounds(layer.constants, binary.activation, out);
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
    layer.constants =
        Constants::like<function::Parameters>({{"a", spell(unary.a)}, {"b", spell(unary.b)}});
  } else if (!in.is_float() && !out.is_float()) {
    map_integers(layer, unary, operands);
  } else {
    const Tensor& integers = in.is_float() ? out : in;
    layer.name = in.is_float() ? "Quantize" : "Dequantize";
    layer.constants =
        Constants::like<Quantisation>({{"scale", spell(integers.scale())},
                                       {"zero_point", std::to_string(integers.zero_point())}});
  }
  return layer;
}

}  // namespace kilonet::compiler

// The layers without weights. Shapes are first reduced to the axes that matter to the layer.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/shapes.hpp"
#include "kilonet/layers/pool2d.hpp"
#include "kilonet/layers/quantize.hpp"
#include "quantise/rescaling.hpp"
#include "quantise/tables.hpp"
#include "schedule/lower.hpp"
#include "schedule/spelling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// `Type` has the size and the alignment of the layer's constants.
template <typename Type>
Constants constants_like(std::vector<Field> fields) {
  return {std::move(fields), sizeof(Type), alignof(Type)};
}

Field table_field(const std::string& name, const std::vector<std::int32_t>& table) {
  std::vector<std::string> values;
  values.reserve(table.size());
  for (const std::int32_t value : table) values.push_back(std::to_string(value));
  return {name, values};
}

/// A layer of one input, by default one that may work in place.
Layer simple_layer(const std::string& name, const Operands& operands, const Shape& in,
                   const Shape& out) {
  Layer layer;
  layer.name = name;
  layer.arguments = {spell_tensor(operands.input().type, in),
                     spell_tensor(operands.output().type, out)};
  layer.inputs = {operands.node.inputs[0]};
  layer.leads = {0};
  return layer;
}

/// These layers move raw values, so a change of scale would be lost. The tolerance is TFLite's.
void require_same_scaling(const Operands& operands) {
  const Tensor& in = operands.input();
  const Tensor& out = operands.output();
  if (std::abs(in.scale() - out.scale()) <= 1e-6F && in.zero_point() == out.zero_point()) return;
  refuse("its input and output differ in scale or zero point; quantise the model again");
}

Shape with_rank(Shape shape, std::size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

struct BroadcastShapes {
  Shape a;
  Shape b;
  Shape out;
};

/// Joins neighbouring axes along which the same operands repeat, so that runs are long.
BroadcastShapes join_axes(const Shape& a_dims, const Shape& b_dims, const Shape& out) {
  const Shape a = with_rank(a_dims, out.size());
  const Shape b = with_rank(b_dims, out.size());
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

}  // namespace

Layer over_batch(Layer layer, const Operands& operands) {
  layer.batch = operands.input().dims()[0];
  if (layer.batch > 1) layer.leads = {operands.output().bytes()};
  return layer;
}

Layer lower(const op::Pool& pool, const Operands& operands) {
  require_same_scaling(operands);
  const auto in = PictureShape::of(operands.input());
  const auto out = PictureShape::of(operands.output());
  if (pool.average && in.pixels() > INT32_MAX / 255)
    refuse("its sums can overflow; pool in stages");
  Layer layer =
      simple_layer(pool.average ? "AveragePool2D" : "MaxPool2D", operands, in.dims(), out.dims());
  layer.arguments.push_back(spell(pool.window));
  layer.constants = constants_like<Bounds<std::int8_t>>(
      {{"bounds", spell(bounds_of(pool.activation, operands.output()))}});
  layer.leads = {detail::row_lead(pool.window.rows.slide, in.rows(), out.rows())};
  layer.workspace_bytes = detail::pool_workspace_bytes(pool.average, in.channels);
  return over_batch(layer, operands);
}

Layer lower(const op::Mean& /*mean*/, const Operands& operands) {
  const std::vector<bool> reduced = reduced_axes(operands);
  Shape in;
  Shape out;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    const int size = operands.input().dims()[axis];
    if (size == 1) continue;
    in.push_back(size);
    out.push_back(reduced[axis] ? 1 : size);
  }
  Layer layer = simple_layer("Mean", operands, with_rank(in, 2), with_rank(out, 2));
  const auto stage = mean_stage(operands.input(), operands.output());
  layer.constants = constants_like<decltype(stage)>(
      {{"bias", std::to_string(stage.bias)}, {"rescale", spell(stage.rescale)}});
  layer.workspace_bytes = detail::mean_workspace_bytes(operands.output().size());
  return layer;
}

Layer lower(const op::Binary& binary, const Operands& operands) {
  using One = kilonet::Tensor<Int8, 1>;
  const std::size_t larger = operands.input(1).scale() > operands.input(0).scale() ? 1 : 0;
  const Tensor& a = operands.input(larger);
  const Tensor& b = operands.input(1 - larger);
  const Tensor& out = operands.output();
  const Field bounds = {"bounds", spell(bounds_of(binary.activation, out))};

  Layer layer;
  if (binary.function == op::Binary::Function::kAdd) {
    const AddRescale rescale = add_rescale(a, b, out);
    layer.name = "Add";
    layer.constants = constants_like<Add<One, One, One>::Constants>(
        {{"rescale", fmt::format("{{{}, {}, {}, {}}}", rescale.a_zero_point, rescale.b_zero_point,
                                 spell(rescale.b_multiplier), spell(rescale.output))},
         bounds});
  } else {
    const MulRescale rescale = mul_rescale(a, b, out);
    layer.name = "Mul";
    layer.constants = constants_like<Mul<One, One, One>::Constants>(
        {{"rescale", fmt::format("{{{}, {}, {}}}", rescale.a_zero_point, rescale.b_zero_point,
                                 spell(rescale.output))},
         bounds});
  }
  const BroadcastShapes shapes = join_axes(a.dims(), b.dims(), out.dims());
  layer.arguments = {spell_tensor(a.type, shapes.a), spell_tensor(b.type, shapes.b),
                     spell_tensor(out.type, shapes.out)};
  layer.inputs = {operands.node.inputs[larger], operands.node.inputs[1 - larger]};
  layer.leads = {detail::broadcast_lead(a.bytes(), out.bytes()),
                 detail::broadcast_lead(b.bytes(), out.bytes())};
  return layer;
}

Layer lower(const op::Unary& unary, const Operands& operands) {
  const Tensor& in = operands.input();
  const Tensor& out = operands.output();
  const Shape flat = {in.size()};
  if (in.type != ElementType::kFloat32 && out.type != ElementType::kFloat32) {
    Layer layer = simple_layer("Lookup", operands, flat, flat);
    layer.constants =
        constants_like<Byte[256]>({table_field("table", lookup_table(unary.function, in, out))});
    return layer;
  }
  const bool from_float = in.type == ElementType::kFloat32;
  const Tensor& integers = from_float ? out : in;
  Layer layer = simple_layer(from_float ? "Quantize" : "Dequantize", operands, flat, flat);
  layer.constants = constants_like<Quantisation>(
      {{"scale", spell(integers.scale())}, {"zero_point", std::to_string(integers.zero_point())}});
  layer.leads = {detail::conversion_lead(in.bytes(), out.bytes())};
  return layer;
}

Layer lower(const op::Pad& /*pad*/, const Operands& operands) {
  require_same_scaling(operands);
  const std::vector<std::int64_t> paddings = operands.input(1).integers();
  Shape in;
  Shape out;
  Shape before;
  for (std::size_t axis = 0; axis < operands.output().dims().size(); ++axis) {
    if (operands.output().dims()[axis] == 1) continue;
    in.push_back(operands.input().dims()[axis]);
    out.push_back(operands.output().dims()[axis]);
    before.push_back(static_cast<int>(paddings[2 * axis]));
  }
  while (before.size() < 2) before.insert(before.begin(), 0);
  Layer layer = simple_layer("Pad", operands, with_rank(in, 2), with_rank(out, 2));
  layer.arguments.push_back(fmt::to_string(fmt::join(before, ", ")));
  const std::int64_t value =
      operands.has_input(2) ? operands.input(2).integers()[0] : operands.output().zero_point();
  layer.constants = constants_like<std::int8_t>({{"value", std::to_string(value)}});
  layer.leads = {operands.output().bytes()};
  return layer;
}

Layer lower(const op::Softmax& softmax, const Operands& operands) {
  const Tensor& in = operands.input();
  const Shape shape = {in.size() / in.dims().back(), in.dims().back()};
  Layer layer = simple_layer("Softmax", operands, shape, shape);
  layer.constants = constants_like<std::int32_t[256]>(
      {table_field("exponentials", softmax_table(softmax.beta, in, operands.output()))});
  return layer;
}

}  // namespace kilonet::compiler

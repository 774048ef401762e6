#include "graph/traits.hpp"

#include <algorithm>
#include <cmath>

#include "builder/layers.hpp"
#include "catch.hpp"
#include "evaluate/floats.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

Value wavy(Builder& builder, const Shape& shape) {
  Floats values(static_cast<std::size_t>(size_of(shape)));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i));
  return builder.floats(shape, values);
}

/// Whether the operation on two parts of an axis, each alone, gives what it gives on the whole.
bool computes_in_parts(const Operation& operation, const Values& inputs, int axis) {
  const auto on = [&](const Stride& part) {
    Values parts = inputs;
    parts[0] = slice(inputs[0], axis, part);
    if (is_one_of<op::Binary, op::Concat>(operation)) parts[1] = slice(inputs[1], axis, part);
    return inputs[0].builder().apply(operation, parts);
  };
  const Value whole = on({});
  try {
    const Value joined = concat({on({0, 2}), on({2, {}})}, axis);
    if (joined->shape != whole->shape) return false;
    const Floats errors = (joined - whole)->floats();
    return std::all_of(errors.begin(), errors.end(), [](float e) { return std::abs(e) < 1e-5F; });
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

TEST_CASE("An operation works along just those axes that cannot be computed in parts") {
  Builder builder;
  const Value x = wavy(builder, {4, 4, 4, 4});
  const SlidingWindow down = {{{2, 1, 1, 0}}, {}};
  const SlidingWindow across = {{}, {{2, 1, 1, 0}}};
  const std::vector<std::pair<Operation, Values>> cases = {
      {op::Unary{Function::kTanh}, {x}},
      {op::Binary{op::Binary::Kind::kMul}, {x, x + 1}},
      {op::Dense{}, {x, wavy(builder, {3, 4})}},
      {op::Softmax{}, {x}},
      {op::LayerNorm{1e-3F}, {x}},
      {op::ArgMax{}, {x}},
      {op::Conv{down, {}}, {x, wavy(builder, {3, 2, 1, 4})}},
      {op::Conv{across, {}}, {x, wavy(builder, {3, 1, 2, 4})}},
      {op::Reduce{op::Reduce::Kind::kSum, {1, 3}}, {x}},
      {op::Pad{{0, 1, 0, 0}, {0, 0, 2, 0}, 0}, {x}},
      {op::Gather{2, {1, 0, 1}}, {x}},
      {op::Concat{1}, {x, x + 1}}};
  for (const auto& each : cases) {
    for (int axis = 0; axis < 4; ++axis) {
      INFO(name_of(each.first) << " along " << axis);
      CHECK(works_along(each.first, axis, 4) != computes_in_parts(each.first, each.second, axis));
    }
  }
}

TEST_CASE("A function decides if it jumps") {
  for (const Function function :
       {Function::kTanh, Function::kAbs, Function::kSin, Function::kAtan, Function::kFloor,
        Function::kCeil, Function::kRound, Function::kSoftplus}) {
    const op::Unary unary = {function};
    float largest_step = 0;
    for (int i = -200; i < 200; ++i) {
      const float x = static_cast<float>(i) / 100;
      largest_step =
          std::max(largest_step, std::abs(value_of(unary, x + 0.01F) - value_of(unary, x)));
    }
    INFO(name_of(unary));
    CHECK((traits_of(unary).continuity == Traits::kDecides) == (largest_step > 0.5F));
  }
}

}  // namespace kilonet::compiler

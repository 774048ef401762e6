#include "formulas/broadcast.hpp"

namespace kilonet::test {
namespace {

/// `combine` takes both operands less their zero points to the sum that the output rescales.
template <typename Rescales, typename Combine>
Bounds<std::int8_t> compute(Trial& trial, const BroadcastShapes& shapes, const Rescales& rescales,
                            Combine combine) {
  const Bounds<std::int8_t> bounds = draw_bounds<std::int8_t>(trial.random);
  for (int i = 0; i < trial.expected.bytes(); ++i) {
    const auto a = trial.input.get<std::int8_t>(shapes.output.project(i, shapes.a));
    const auto b = trial.second_input.get<std::int8_t>(shapes.output.project(i, shapes.b));
    const std::int64_t sum = combine(a - rescales.a_zero_point, b - rescales.b_zero_point);
    trial.expected.set(i, bounded(rescaled(sum, rescales.output), bounds));
  }
  return bounds;
}

}  // namespace

Bounds<std::int8_t> prepare_broadcast(Trial& trial, const BroadcastShapes& shapes,
                                      AddRescale& rescale) {
  Random& random = trial.random;
  draw_values<std::int8_t>(trial, trial.input);
  draw_values<std::int8_t>(trial, trial.second_input);
  rescale = {draw_zero_point(random),
             draw_zero_point(random),
             {draw_mantissa(random), random.between(-3, -1)},
             {draw_multiplier(random, two_to(27)), draw_zero_point(random)}};
  if (trial.texture == Texture::kConstant) {
    // The rounding of b shows only where a adds nothing and the output keeps the lowest bits.
    rescale.a_zero_point = trial.input.get<std::int8_t>(0);
    rescale.b_multiplier.exponent = random.between(-21, -20);
    rescale.output.multiplier.exponent = -1;
    for (int i = 0; i < trial.second_input.bytes(); ++i) {
      trial.second_input.set(i, draw_value<std::int8_t>(random));
    }
  }
  // TFLite shifts both left by 20, and scales by each scale over twice the larger one.
  return compute(trial, shapes, rescale, [&](std::int64_t a, std::int64_t b) {
    constexpr Multiplier kHalf = {1 << 30, 0};
    const std::int64_t first = multiplied(a * two_to(20), kHalf);
    const std::int64_t second = multiplied(b * two_to(20), rescale.b_multiplier);
    if (shapes.signs == detail::Signs::kSum) return first + second;
    return shapes.signs == detail::Signs::kALessB ? first - second : second - first;
  });
}

Bounds<std::int8_t> prepare_broadcast(Trial& trial, const BroadcastShapes& shapes,
                                      MulRescale& rescale) {
  Random& random = trial.random;
  draw_values<std::int8_t>(trial, trial.input);
  draw_values<std::int8_t>(trial, trial.second_input);
  rescale = {draw_zero_point(random),
             draw_zero_point(random),
             {draw_multiplier(random, two_to(random.between(10, 14))), draw_zero_point(random)}};
  return compute(trial, shapes, rescale, [](std::int64_t a, std::int64_t b) { return a * b; });
}

}  // namespace kilonet::test

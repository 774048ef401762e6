#include "formulas/broadcast.hpp"

namespace kilonet::test {
namespace {

/// `combine` takes both operands less their zero points to the sum that the output rescales.
template <typename Raw, typename Rescales, typename Combine>
Bounds<Raw> compute(Trial& trial, const BroadcastShapes& shapes, const Rescales& rescales,
                    Combine combine) {
  const Bounds<Raw> bounds = draw_bounds<Raw>(trial.random);
  for (int i = 0; i < trial.expected.count<Raw>(); ++i) {
    const auto a = trial.input.get<Raw>(shapes.output.project(i, shapes.a));
    const auto b = trial.second_input.get<Raw>(shapes.output.project(i, shapes.b));
    const std::int64_t sum = combine(a - rescales.a_zero_point, b - rescales.b_zero_point);
    trial.expected.set(i, bounded(rescaled<Raw>(sum, rescales.output), bounds));
  }
  return bounds;
}

/// TFLite shifts both left by `Bits`, and scales by each scale over twice the larger one.
template <typename Raw, int Bits>
Bounds<Raw> compute_sum(Trial& trial, const BroadcastShapes& shapes,
                        const detail::AddRescale& rescale) {
  return compute<Raw>(trial, shapes, rescale, [&](std::int64_t a, std::int64_t b) {
    constexpr Multiplier kHalf = {1 << 30, 0};
    const std::int64_t first = multiplied(a * two_to(Bits), kHalf);
    const std::int64_t second = multiplied(b * two_to(Bits), rescale.b_multiplier);
    if (shapes.function == PairFunction::kAdd) return first + second;
    return shapes.function == PairFunction::kSub ? first - second : second - first;
  });
}

std::int64_t product(std::int64_t a, std::int64_t b) { return a * b; }

}  // namespace

void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::AddRescale& rescale,
                       Bounds<std::int8_t>& bounds) {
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
  bounds = compute_sum<std::int8_t, 20>(trial, shapes, rescale);
}

void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::MulRescale& rescale,
                       Bounds<std::int8_t>& bounds) {
  Random& random = trial.random;
  draw_values<std::int8_t>(trial, trial.input);
  draw_values<std::int8_t>(trial, trial.second_input);
  rescale = {draw_zero_point(random),
             draw_zero_point(random),
             {draw_multiplier(random, two_to(random.between(10, 14))), draw_zero_point(random)}};
  bounds = compute<std::int8_t>(trial, shapes, rescale, product);
}

void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::AddRescale& rescale,
                       Bounds<std::int16_t>& bounds) {
  Random& random = trial.random;
  draw_values<std::int16_t>(trial, trial.input);
  draw_values<std::int16_t>(trial, trial.second_input);
  const Multiplier equal_scales = {1 << 30, 0};
  rescale = {0,
             0,
             random.pick({equal_scales, {draw_mantissa(random), random.between(-3, -1)}}),
             {{draw_mantissa(random), random.between(-15, -13)}, 0}};
  if (trial.texture == Texture::kSmall) {
    // The rounding of b shows only where the output keeps the lowest bits.
    rescale.b_multiplier.exponent = random.between(-16, -15);
    rescale.output.multiplier.exponent = random.between(-1, 0);
  }
  bounds = compute_sum<std::int16_t, 15>(trial, shapes, rescale);
}

void prepare_broadcast(Trial& trial, const BroadcastShapes& shapes, detail::MulRescale& rescale,
                       Bounds<std::int16_t>& bounds) {
  draw_values<std::int16_t>(trial, trial.input);
  draw_values<std::int16_t>(trial, trial.second_input);
  const int exponent = trial.texture == Texture::kSmall ? -1 : trial.random.between(-16, -13);
  rescale = {0, 0, {{draw_mantissa(trial.random), exponent}, 0}};
  bounds = compute<std::int16_t>(trial, shapes, rescale, product);
}

}  // namespace kilonet::test

#include "quantise/tables.hpp"

#include <algorithm>
#include <cmath>

#include "evaluate/floats.hpp"
#include "kilonet/numeric/fixed_math.hpp"
#include "kilonet/numeric/interpolation.hpp"
#include "quantise/rescaling.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using detail::kAlmostOne;

/// The integer kernels write this format whatever the file says, so another would be misread.
void require_output(const Tensor& output, int steps_per_unit, int zero_point) {
  const bool right_scale = std::abs(double(output.scale()) * steps_per_unit - 1) < 1e-3;
  if (right_scale && output.zero_point() == zero_point) return;
  refuse("its output must have scale 1/{} and zero point {}; quantise the model again",
         steps_per_unit, zero_point);
}

/// Takes steps of an input to a fixed-point argument with `integer_bits`, within a safe radius.
struct Argument {
  Argument(double scale, int integer_bits) {
    // to_multiplier stops at 2^30, and these factors reach 2^31.
    const double factor = std::min(std::ldexp(scale, 31 - integer_bits), double(INT32_MAX));
    multiplier = to_multiplier(factor / 4);
    if (multiplier.mantissa != 0) multiplier.exponent += 2;
    radius =
        std::floor(std::ldexp((1 << integer_bits) - 1, 31 - integer_bits - multiplier.exponent));
  }

  Multiplier multiplier{};
  double radius;
};

/// 1 / (1 + exp(-x)) in Q0.31, for x in Q4.27.
std::int32_t logistic(std::int32_t x) {
  if (x == 0) return 1 << 30;
  const std::int32_t upper = detail::one_over_one_plus(detail::exp_of_negative<4>(-std::abs(x)));
  return x > 0 ? upper : kAlmostOne - upper;
}

/// (1 - e) / (1 + e) with e = exp(-2x), in Q0.31, for x in Q4.27. Read as Q5.26, x is doubled.
std::int32_t tanh(std::int32_t x) {
  if (x == 0) return 0;
  const std::int32_t e = detail::exp_of_negative<5>(-std::abs(x));
  const std::int32_t upper =
      detail::saturating_shift_left(detail::two_over_one_plus(e) - (1 << 29), 2);
  return x > 0 ? upper : -upper;
}

std::int64_t squash(Function function, int steps, const Tensor& input) {
  const Argument argument(double(input.scale()), 4);
  if (steps <= -argument.radius) return INT8_MIN;
  if (steps >= argument.radius) return INT8_MAX;
  const std::int32_t x = argument.multiplier(steps);
  return function == Function::kTanh ? detail::rounding_shift_right(tanh(x), 24)
                                     : detail::rounding_shift_right(logistic(x), 23) - 128;
}

std::int32_t result_of(const op::Unary& unary, int raw, const Operands& operands) {
  const Tensor& input = operands.input();
  const Tensor& output = operands.output();
  const int steps = raw - input.zero_point();
  if (operands.graph.calibrated)
    return nearest_raw(value_of(unary, input.scale() * static_cast<float>(steps)), output);
  if (!suits_convert(unary.function)) {
    const bool is_tanh = unary.function == Function::kTanh;
    require_output(output, is_tanh ? 128 : 256, is_tanh ? 0 : -128);
    return detail::clamp(squash(unary.function, steps, input), limits_of(output.type));
  }
  const ConvertConstants<std::int32_t> convert = convert_constants(unary, operands);
  const auto [multiplier, zero_point] = steps < 0 ? convert.below : convert.above;
  // A negative factor is applied without its sign.
  const std::int64_t scaled = Multiplier{std::abs(multiplier.mantissa), multiplier.exponent}(steps);
  return detail::clamp(zero_point + (multiplier.mantissa < 0 ? -scaled : scaled), convert.bounds);
}

}  // namespace

std::vector<std::int32_t> lookup_table(const op::Unary& unary, const Operands& operands) {
  const bool is_signed = operands.input().type == ElementType::kInt8;
  std::vector<std::int32_t> table(256);
  for (int byte = 0; byte < 256; ++byte) {
    table[byte] = result_of(unary, is_signed ? static_cast<std::int8_t>(byte) : byte, operands);
  }
  return table;
}

/// It zooms in while the outer quarters are flat. At 128 each input has a knot of its own.
Pieces pieces_of(const op::Unary& unary, const Operands& operands) {
  constexpr int kQuarter = detail::kKnots / 4;
  const auto is_flat = [](auto end) { return std::equal(end, end + kQuarter, end + 1); };
  for (int zoom = 1;; zoom *= 2) {
    std::vector<std::int32_t> knots;
    for (int product = INT16_MIN; product <= -INT16_MIN; product += 128)
      knots.push_back(result_of(unary, product / zoom, operands));
    if (zoom == 128 || !is_flat(knots.begin()) || !is_flat(knots.rbegin())) return {zoom, knots};
  }
}

std::vector<std::int32_t> softmax_table(float beta, const Tensor& input, const Tensor& output) {
  require_output(output, 256, -128);
  const Argument argument(double(beta) * double(input.scale()), 5);
  std::vector<std::int32_t> table(256);
  for (int below = 0; below < 256 && below <= argument.radius; ++below) {
    table[static_cast<std::size_t>(below)] =
        detail::exp_of_negative<5>(argument.multiplier(-below));
  }
  return table;
}

Multiplier softmax_multiplier(float beta, const Tensor& input, const Tensor& output) {
  require_output(output, 32768, 0);
  return to_multiplier(double(input.scale()) * double(beta) / (10.0 / 65535));
}

}  // namespace kilonet::compiler

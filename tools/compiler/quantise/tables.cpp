#include "quantise/tables.hpp"

#include <algorithm>
#include <cmath>

#include "kilonet/numeric/fixed_math.hpp"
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

/// Before saturation.
std::int64_t evaluate(const op::Unary& unary, int raw, const Tensor& input, const Tensor& output) {
  const int steps = raw - input.zero_point();
  const std::int64_t zero_point = output.zero_point();
  if (unary.function == Function::kIdentity) {
    return zero_point + to_multiplier(double(input.scale()) / double(output.scale()))(steps);
  }
  if (unary.function != Function::kClamp) return squash(unary.function, steps, input);
  if (unary.b == INFINITY) {
    return zero_point + std::max(to_multiplier(double(input.scale() / output.scale()))(steps), 0);
  }
  // TFLite Micro's RELU6 keeps the input's scale.
  return std::clamp<int>(raw, input.zero_point(), nearest_raw(unary.b, input));
}

}  // namespace

std::vector<std::int32_t> lookup_table(const op::Unary& unary, const Tensor& input,
                                       const Tensor& output) {
  if (unary.function == Function::kLogistic) require_output(output, 256, -128);
  if (unary.function == Function::kTanh) require_output(output, 128, 0);
  const std::int64_t lowest = output.type == ElementType::kInt8 ? -128 : 0;
  std::vector<std::int32_t> table;
  for (int byte = 0; byte < 256; ++byte) {
    const int raw = input.type == ElementType::kInt8 ? static_cast<std::int8_t>(byte) : byte;
    const std::int64_t result = evaluate(unary, raw, input, output);
    table.push_back(static_cast<std::int32_t>(std::clamp(result, lowest, lowest + 255)));
  }
  return table;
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

}  // namespace kilonet::compiler

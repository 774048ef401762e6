#include "integers/tables.hpp"

#include <algorithm>
#include <cmath>

#include "evaluate/floats.hpp"
#include "integers/rescaling.hpp"
#include "kilonet/numeric/fixed_math.hpp"
#include "kilonet/numeric/interpolation.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

using detail::kAlmostOne;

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

/// x (x / 3 + 1) / 2 with the last term within [0, 1], in 16 bits throughout.
std::int64_t hard_swish(int steps, const Tensor& input, const Tensor& output) {
  const auto times = [](std::int32_t value, Multiplier by) {
    const std::int32_t mantissa = std::min((by.mantissa >> 15) + 1, 0xFFFF) >> 1;
    return (value * mantissa + (1 << 14)) >> 15;
  };
  const auto shifted = [](std::int32_t value, int bits) -> std::int32_t {
    return bits < 0 ? detail::rounding_shift_right(value, -bits)
                    : detail::saturate<std::int16_t>(detail::saturating_shift_left(value, bits));
  };
  const float fine_scale = input.scale() / 128;
  const Multiplier to_output = to_multiplier(double(fine_scale / output.scale()));
  const Multiplier to_third = to_multiplier(double(fine_scale / (3.0F / 32768)));
  const int early = std::max(to_third.exponent - 1, 0);
  const std::int32_t third =
      shifted(times(shifted(128 * steps, early), to_third), to_third.exponent - early);
  return shifted(times(128 * steps, to_output) * ((third + (1 << 15)) >> 1) / (1 << 15),
                 to_output.exponent);
}

/// Where TFLite Micro stops at a negative value, it is the highest, as for 0.
std::int64_t inverse_root(int steps, const Tensor& input, const Tensor& output) {
  if (steps <= 0) return INT32_MAX;
  constexpr int kBits = 20;
  const Multiplier root = detail::inverse_root(steps);
  const double factor = 1 / double(std::sqrt(input.scale()) * output.scale());
  return to_multiplier(std::ldexp(factor, -kBits))(
      Multiplier{root.mantissa, root.exponent + kBits}(1));
}

/// As TFLite fills a table from a function of floats.
std::int64_t by_formula(const op::Unary& unary, int steps, const Tensor& input,
                        const Tensor& output) {
  const float x = input.scale() * static_cast<float>(steps);
  float y = value_of(unary, unary.function == Function::kLog ? std::max(x, 0.0F) : x);
  if (unary.function == Function::kLogistic) y = 1 / (1 + std::exp(-x));
  if (unary.function == Function::kElu && x < 0) y = unary.a * unary.b * (std::exp(x) - 1);
  return detail::whole(std::round(y * (1 / output.scale())));
}

/// In steps from the output's zero point.
std::int64_t curve(const op::Unary& unary, int steps, const Tensor& input, const Tensor& output) {
  const bool is_tanh = unary.function == Function::kTanh;
  if ((is_tanh || unary.function == Function::kLogistic) && !output.rounds_as_uint8()) {
    require_output(output, is_tanh ? 128 : 256, is_tanh ? 0 : -128);
    return squash(unary.function, steps, input) - output.zero_point();
  }
  if (bytes_of(input.type) == 1 && unary.function == Function::kHardSwish)
    return hard_swish(steps, input, output);
  if (unary.function == Function::kPower && unary.a == -0.5F)
    return inverse_root(steps, input, output);
  return by_formula(unary, steps, input, output);
}

std::int32_t result_of(const op::Unary& unary, int raw, const Operands& operands) {
  const Tensor& input = operands.input();
  const Tensor& output = operands.output();
  const int steps = raw - input.zero_point();
  // At a pole, 0 stands for the values under half a step.
  if (operands.graph.calibrated && steps == 0 && !std::isfinite(value_of(unary, 0)))
    return nearest_raw(value_of(unary, input.scale() / 4), output);
  if (follows_formula(operands))
    return nearest_raw(value_of(unary, input.scale() * static_cast<float>(steps)), output);
  if (!suits_convert(unary.function)) {
    return detail::clamp(curve(unary, steps, input, output) + output.zero_point(),
                         limits_of(output.type));
  }
  const ConvertConstants<std::int32_t> convert = convert_constants(unary, operands);
  const auto [multiplier, zero_point] = steps < 0 ? convert.below : convert.above;
  // A negative slope is applied without its sign.
  const int sign = unary.function == Function::kLeakyRelu && multiplier.mantissa < 0 ? -1 : 1;
  const std::int64_t scaled = Multiplier{sign * multiplier.mantissa, multiplier.exponent}(steps);
  return detail::clamp(zero_point + sign * scaled, convert.bounds);
}

}  // namespace

void require_output(const Tensor& output, int steps_per_unit, int zero_point) {
  const bool right_scale = std::abs(double(output.scale()) * steps_per_unit - 1) < 1e-3;
  if (right_scale && output.zero_point() == zero_point) return;
  refuse("its output must have scale 1/{} and zero point {}; quantise the model again",
         steps_per_unit, zero_point + (output.rounds_as_uint8() ? 128 : 0));
}

std::vector<std::int32_t> lookup_table(const op::Unary& unary, const Operands& operands) {
  if (!unary.table.empty()) return unary.table;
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

std::vector<std::int32_t> octave_knots(const op::Unary& unary, const Operands& operands) {
  const bool is_steepest_at_zero = unary.function == Function::kLog ||
                                   unary.function == Function::kSqrt ||
                                   (unary.function == Function::kPower && unary.a < 1);
  if (!is_steepest_at_zero || !operands.graph.calibrated) return {};
  std::vector<std::int32_t> knots;
  for (int piece = -detail::kOctaveKnots / 2; piece <= detail::kOctaveKnots / 2; ++piece) {
    const std::int32_t magnitude = detail::octave_knot(std::abs(piece));
    knots.push_back(result_of(unary, piece < 0 ? -magnitude : magnitude, operands));
  }
  return knots;
}

RawFunction table_of(const op::Unary& unary, const Operands& operands) {
  if (operands.input().scaling.scales.empty() || operands.output().scaling.scales.empty() ||
      suits_convert(unary.function))
    return {};
  if (bytes_of(operands.input().type) == 1) {
    return [table = lookup_table(unary, operands)](std::int32_t x) { return table[x & 0xFF]; };
  }
  using Knots = std::vector<std::int16_t>;
  if (const std::vector<std::int32_t> octaves = octave_knots(unary, operands); !octaves.empty()) {
    return [knots = Knots(octaves.begin(), octaves.end())](std::int32_t x) {
      return detail::interpolate_by_octaves(knots.data(), x);
    };
  }
  const Pieces even = pieces_of(unary, operands);
  return [zoom = even.zoom, knots = Knots(even.knots.begin(), even.knots.end())](std::int32_t x) {
    return detail::interpolate(knots.data(), detail::saturate<std::int16_t>(zoom * x));
  };
}

std::vector<std::int32_t> softmax_table(float beta, const Tensor& input, const Tensor& output) {
  require_output(output, 1 << 8 * bytes_of(output.type), limits_of(output.type).low);
  const Argument argument(double(beta) * double(input.scale()), 5);
  std::vector<std::int32_t> table(256);
  for (int below = 0; below < 256 && below <= argument.radius; ++below) {
    table[static_cast<std::size_t>(below)] =
        detail::exp_of_negative<5>(argument.multiplier(-below));
  }
  return table;
}

std::pair<Multiplier, int> log_softmax_argument(const Tensor& input, const Tensor& output) {
  require_output(output, 16, 127);
  const Argument argument(double(input.scale()), 5);
  return {argument.multiplier, static_cast<int>(std::min(argument.radius, 255.0))};
}

/// TFLite Micro takes a scale near 2^-12, or for tanh 2^-11 too, as just that.
std::pair<int, int> squash_factor(Function function, const Tensor& input, const Tensor& output) {
  require_output(output, 32768, 0);
  for (int doubling = 0; doubling <= (function == Function::kTanh ? 1 : 0); ++doubling) {
    if (std::abs(std::log2(input.scale()) + static_cast<float>(12 - doubling)) < 1e-3F)
      return {3 << doubling, 0};
  }
  double factor = 3 * 0x1p12 * double(input.scale());
  if (factor >= 0x1p16)
    refuse("its input has the scale {}; quantise the model again", input.scale());
  int shift = 0;
  for (; factor <= 32767.0 / 2 && shift < 30; factor *= 2) ++shift;
  return {static_cast<int>(factor), shift};
}

Multiplier softmax_multiplier(float beta, const Tensor& input, const Tensor& output) {
  require_output(output, 32768, 0);
  return to_multiplier(double(input.scale()) * double(beta) / (10.0 / 65535));
}

}  // namespace kilonet::compiler

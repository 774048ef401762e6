#include "quantise/rescaling.hpp"

#include <algorithm>
#include <cmath>

#include "kilonet/numeric/real.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

Multiplier to_multiplier(double factor) {
  if (!(factor < 0x1p30))
    refuse("it rescales by {}, which is too much; quantise the model again", factor);
  int exponent = 0;
  std::int64_t mantissa = std::llround(std::ldexp(std::frexp(factor, &exponent), 31));
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    ++exponent;
  }
  if (exponent < -31) return {0, 0};
  return {static_cast<std::int32_t>(mantissa), exponent};
}

std::int8_t nearest_raw(float real, const Tensor& tensor) {
  return detail::quantise<std::int8_t>(real, {tensor.scale(), tensor.zero_point()});
}

Bounds<std::int8_t> bounds_of(Activation activation, const Tensor& output) {
  return {nearest_raw(activation.low, output), nearest_raw(activation.high, output)};
}

AddRescale add_rescale(const Tensor& a, const Tensor& b, const Tensor& output, bool subtracts) {
  const auto quotient = [=](double over, double under) {
    return subtracts ? double(static_cast<float>(over) / static_cast<float>(under)) : over / under;
  };
  const double common_scale = 2 * double(a.scale());
  Multiplier b_multiplier = to_multiplier(quotient(double(b.scale()), common_scale));
  Multiplier out_multiplier =
      to_multiplier(quotient(common_scale, 0x1p20 * double(output.scale())));
  // The tile needs negative exponents. On values under 2^30 these stand-ins give the same results.
  if (b_multiplier.exponent == 0) b_multiplier = {b_multiplier.mantissa == 0 ? 0 : INT32_MAX, -1};
  if (out_multiplier.mantissa == 0) out_multiplier.exponent = -1;
  if (out_multiplier.exponent >= 0) {
    refuse("its output's scale is under 2^-18 of an input's; quantise the model again");
  }
  return {a.zero_point(), b.zero_point(), b_multiplier, {out_multiplier, output.zero_point()}};
}

MulRescale mul_rescale(const Tensor& a, const Tensor& b, const Tensor& output) {
  const double factor = double(a.scale()) * double(b.scale()) / double(output.scale());
  return {a.zero_point(), b.zero_point(), {to_multiplier(factor), output.zero_point()}};
}

MulRescale div_rescale(const Tensor& a, const Tensor& b, const Tensor& output) {
  const auto factor = double(a.scale() / (b.scale() * output.scale()));
  return {a.zero_point(), b.zero_point(), {to_multiplier(factor), output.zero_point()}};
}

detail::MeanStage<Int8, Int8> mean_stage(const Tensor& input, const Tensor& output) {
  const int count = input.size() / output.size();
  if (count > INT32_MAX / 255) refuse("a sum of {} values can overflow; pool in stages", count);
  Multiplier multiplier = to_multiplier(double(input.scale()) / double(output.scale()));
  // Dividing the mantissa by the count would cost bits, so it is first shifted up as far as it may.
  const int headroom = std::min(std::ilogb(count), 31 + multiplier.exponent);
  multiplier.mantissa =
      static_cast<std::int32_t>((std::int64_t{multiplier.mantissa} << headroom) / count);
  multiplier.exponent -= headroom;
  return {-input.zero_point() * count, {multiplier, output.zero_point()}};
}

}  // namespace kilonet::compiler

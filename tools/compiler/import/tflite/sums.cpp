#include "import/tflite/sums.hpp"

#include <algorithm>
#include <cmath>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

Tensor steps_of(float scale) {
  if (!std::isnormal(scale)) refuse("its sums have the scale {}; quantise the model again", scale);
  return {"", ElementType::kInt32, {}, {{scale}}, {}};
}

}  // namespace

Value in_steps_of(Value x, float scale) { return convert(x, steps_of(scale)); }

Value add_steps(Value a, Value b) {
  Builder& builder = a.builder();
  b = reshape(builder.reinterpret(b, a->scaling), with_rank(b->shape, a->rank()));
  return builder.apply_as(a.tensor(), op::Binary{op::Binary::Kind::kAdd}, {a, b});
}

Value sums_of_products(Value a, Value b, std::optional<Value> bias) {
  const Value sums = a.builder().apply_as(steps_of(a->scale() * b->scale()), op::MatMul{}, {a, b});
  return bias ? add_steps(sums, *bias) : sums;
}

Value finish_sum(Value sum, int count, const Tensor& input, const Tensor& output) {
  if (count >= 1 << 22) refuse("a sum of {} values can overflow; use float32", count);
  if (input.zero_point() != 0) {
    Tensor start = {input.name, ElementType::kInt32, {}, {}, {}};
    start.set_integers({-input.zero_point()});
    sum = add_steps(sum, sum.builder().declare(start));
  }
  // TFLite Micro takes 19 more bits, and wraps. Fewer do where the output would show that.
  const float reach = 255 * std::min(static_cast<float>(count + 1), output.scale() / input.scale());
  const int bits = std::min(19, 30 - std::ilogb(std::max(reach, 1.0F)));
  return convert(in_steps_of(sum, std::ldexp(input.scale(), -bits)), output);
}

}  // namespace kilonet::compiler

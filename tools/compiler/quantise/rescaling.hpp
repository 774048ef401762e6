// From the real scales of a TFLite model to the integers that its layers use. Which steps are taken
// in float and which in double follows TFLite Micro, since that decides the last bit.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"
#include "kilonet/layers/add.hpp"
#include "kilonet/layers/mul.hpp"
#include "kilonet/layers/reduce.hpp"

namespace kilonet::compiler {

/// The nearest Multiplier. Factors below 2^-32 become 0.
Multiplier to_multiplier(double factor);

/// The raw value nearest to `real`, saturated to int8.
std::int8_t nearest_raw(float real, const Tensor& tensor);

Bounds<std::int8_t> bounds_of(Activation activation, const Tensor& output);

/// `a` has the larger scale.
AddRescale add_rescale(const Tensor& a, const Tensor& b, const Tensor& output, bool subtracts);

MulRescale mul_rescale(const Tensor& a, const Tensor& b, const Tensor& output);
MulRescale div_rescale(const Tensor& a, const Tensor& b, const Tensor& output);

detail::MeanStage<Int8, Int8> mean_stage(const Tensor& input, const Tensor& output);

}  // namespace kilonet::compiler

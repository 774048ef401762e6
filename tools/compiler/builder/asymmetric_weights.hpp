// Int8 weights with a zero point, on the kernels for weights without one.
//
// Less their zero point, such weights need 9 bits, but few do. Each of those becomes a sum of two
// or three that fit, and the layer reads its input as often. The sums are the same to the bit.
#pragma once

#include "builder/weighted.hpp"

namespace kilonet::compiler {

Value apply_asymmetric(const Operation& operation, Value x, const Weights& weights);

}  // namespace kilonet::compiler

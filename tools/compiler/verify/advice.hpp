#pragma once

#include <optional>

#include "verify/comparison.hpp"

namespace kilonet::compiler {

/// On the integer layer that costs the worst part of the outputs most, if there is one. Of a model
/// that Kilonet quantised, the remedy has been tried on the samples.
std::optional<Advice> advice_on(const Comparison& comparison, const Quantised& model,
                                const Samples& samples);

}  // namespace kilonet::compiler

#pragma once

#include <optional>
#include <string>

#include "data/samples.hpp"

namespace kilonet::compiler {

/// Describes the sample with the greatest value, if that lies so far beyond all but a hundredth of
/// the samples that it would leave them few steps of a format. Refuses samples of zeros alone.
std::optional<std::string> outlier_in(const Samples& samples);

}  // namespace kilonet::compiler

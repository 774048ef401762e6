#pragma once

#include "data/samples.hpp"
#include "emit/recording.hpp"

namespace kilonet::compiler {

/// Runs the generated code on the first `count` samples, or on all if there are fewer.
Recording record(const Program& program, const Samples& samples, std::size_t count);

}  // namespace kilonet::compiler

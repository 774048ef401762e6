#pragma once

#include "data/samples.hpp"
#include "emit/recording.hpp"

namespace kilonet::compiler {

/// Runs the generated code on the first `count` samples, or on all if there are fewer.
Recording record(const Program& program, const Samples& samples, std::size_t count);

/// The same, and it goes on until each output has varied, if one of the next samples lets it.
Recording record_until_varied(const Program& program, const Samples& samples, std::size_t count);

/// Refuses a recording that a model with other weights would give too.
void require_telling(const Program& program, const Recording& recording);

}  // namespace kilonet::compiler

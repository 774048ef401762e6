// What taps are told of each step's output.
#pragma once

#include <string>

#include "schedule/program.hpp"

namespace kilonet::compiler {

/// The names of its source layers, joined by " + ".
std::string name_of(const Step& step);

/// Whether the source model has its output, as that of a layer that it names.
bool is_in_source(const Step& step);

/// The shape that taps give its output.
const Shape& tapped_shape(const Step& step);

/// The members of a graph that name and describe its steps.
std::string step_notes(const Program& program);

}  // namespace kilonet::compiler

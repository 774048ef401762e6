// The text of what a header offers to the application's kernels.
#pragma once

#include <functional>
#include <string>

#include "schedule/program.hpp"

namespace kilonet::compiler {

/// What precedes the definition of a large object with this name and these values.
using SectionOf = std::function<std::string(const std::string& definition)>;

/// The step's kilonet::OpenLayer, named kOpen, with the arrays that it points to.
std::string open_layer(const Step& step, const SectionOf& section_of);

}  // namespace kilonet::compiler

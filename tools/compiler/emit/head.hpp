#pragma once

#include <string>

#include "train/head.hpp"

namespace kilonet::compiler {

/// What a Trainer needs of a head's graph, beyond its forward steps. `backward` lists step types.
std::string head_members(const Head& head, const std::string& backward);

}  // namespace kilonet::compiler

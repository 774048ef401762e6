#pragma once

#include <cstddef>
#include <functional>

namespace kilonet::compiler {

/// Runs `work` in a copy of this process, for a library that a damaged file can crash. Returns
/// false if it crashes there, or takes over `seconds` of the processor. A refusal there is thrown
/// here.
bool survives(const std::function<void()>& work, std::size_t seconds);

}  // namespace kilonet::compiler

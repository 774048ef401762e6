#pragma once

#include <vector>

#include "schedule/sequence.hpp"

namespace kilonet::compiler {

/// The indices of the steps, with branches in the order that keeps the fewest bytes alive at once.
/// That is their own order, unless a bounded search finds a better one.
std::vector<int> least_peak_order(const Sequence& sequence);

}  // namespace kilonet::compiler

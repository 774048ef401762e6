// Weighs cycles against RAM: which layers form chains, in what bands, and with which kernels.
#pragma once

#include <vector>

#include "schedule/allocation.hpp"

namespace kilonet::compiler {

/// The result points into `groups`. Refuses a limit of RAM that no plan keeps, and names the least.
Allocation choose_plan(const Sequence& sequence, const Lifetimes& lives,
                       const std::vector<Group>& groups, const ScheduleOptions& options);

}  // namespace kilonet::compiler

// Sums over a program, with its groups and its head.
#pragma once

#include <cstdint>

#include "schedule/program.hpp"

namespace kilonet::compiler {

/// Of all constants, if our own kernels run every layer.
std::int64_t weight_bytes(const Program& program);
std::int64_t total_macs(const Program& program);
/// By the cost model, for a run in which every step is due.
double estimated_cycles(const Program& program);

}  // namespace kilonet::compiler

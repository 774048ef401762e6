#pragma once

#include "schedule/program.hpp"

namespace kilonet::compiler {

/// The most RAM that firmware takes beside the model object: the stack of run(), with room for a
/// small main() that calls it. It holds for GCC at -O2 and -Os, without policies.
int stack_bound(const Program& program);

}  // namespace kilonet::compiler

// The Arm semihosting calls through which firmware prints and exits.
#pragma once

#include "cpu.hpp"

namespace kilonet::simulator {

enum class Semihosting { kResumed, kExitedWithSuccess, kExitedWithFailure };

/// Serves the call at the program counter: SYS_WRITEC and SYS_WRITE0, to stdout, or SYS_EXIT.
/// Throws std::runtime_error for any other call, and for an exception that is not a call.
[[nodiscard]] Semihosting serve_semihosting(Cpu& cpu);

}  // namespace kilonet::simulator

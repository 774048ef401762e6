// What -fstack-protector needs. Newlib's version would bring in system calls.
#include <cstdint>
#include <cstdlib>

#include "board.hpp"

// NOLINTBEGIN(*-reserved-*, readability-identifier-naming): the ABI's names.
extern "C" {

/// A constant, since the start-up code that would initialise a variable is itself protected.
extern const std::uintptr_t __stack_chk_guard = 0x5AFE'57AC;

[[noreturn]] void __stack_chk_fail() {
  board::print("error: a stack frame was overwritten\n");
  std::abort();
}
}
// NOLINTEND(*-reserved-*, readability-identifier-naming)

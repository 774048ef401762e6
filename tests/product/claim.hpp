#pragma once

#include "print_outputs.hpp"

namespace testing {

/// Prints a claim that does not hold.
inline void claim(bool holds, const char* text) {
  if (!holds) print(text);
}

}  // namespace testing

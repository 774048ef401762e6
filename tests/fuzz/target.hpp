// A fuzz target gives bytes to a reader. A refusal is clean; any other exception is a fault.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "support/files.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

/// Each target defines it.
void fuzz(const std::string& bytes);

/// A file of this process with these bytes, until the next call.
Path file_of(const std::string& bytes);

template <typename Work>
void unless_refused(Work work) {
  try {
    work();
  } catch (const Refusal&) {
    return;
  }
}

}  // namespace kilonet::compiler

// NOLINTBEGIN(readability-identifier-naming): these are libFuzzer's names.
extern "C" {
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed);
}
// NOLINTEND(readability-identifier-naming)

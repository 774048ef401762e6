// Runs a layer in every way that it offers, and compares each result with its formula.
#pragma once

#include <optional>

#include "harness/subject.hpp"

namespace kilonet::test {

struct Failure {
  const char* problem;
  int index = 0;  ///< Of the first wrong value in the output.
  double expected = 0;
  double actual = 0;
  const char* schedule = "";
  int seed = 0;
};

/// Tries the seeds from 0 to `seeds` - 1. Each kTextures of them draw every texture.
std::optional<Failure> find_failure(const Subject& subject, int seeds);

}  // namespace kilonet::test

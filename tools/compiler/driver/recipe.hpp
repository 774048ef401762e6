// What an updatable header tells `pack`: one line of JSON, which docs/updates.md describes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "driver/pipeline.hpp"

namespace kilonet::compiler {

/// Of a port's name, and of its tensor's.
using NameHashes = std::array<std::uint64_t, 2>;
NameHashes name_hashes(const Port& port);

struct Recipe {
  /// With the options that shaped the header.
  CompileOptions request;
  std::uint64_t structure_hash = 0;
  /// A hash of each step's type, to name the one that differs.
  std::vector<std::uint16_t> steps;
  /// Hashes of the names, to notice another order.
  std::vector<NameHashes> inputs;
  std::vector<NameHashes> outputs;
};

std::uint16_t step_mark(const Step& step);
std::string recipe_of(const Compiled& compiled, const CompileOptions& request);
/// Adds the options in the text of a header to `request`.
Recipe read_recipe(const std::string& header, CompileOptions request);

}  // namespace kilonet::compiler

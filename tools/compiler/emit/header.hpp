#pragma once

#include <cstdint>
#include <string>

#include "schedule/program.hpp"

namespace kilonet::compiler {

struct HeaderOptions {
  std::string name;
  /// Empty for the default, read-only data.
  std::string weights_section;
  /// The model file's name, without its folder.
  std::string source_name;
  std::uint64_t source_hash = 0;
};

/// The text of a model's header: types and constants, and no loop.
std::string emit_header(const Program& program, const HeaderOptions& options);

}  // namespace kilonet::compiler

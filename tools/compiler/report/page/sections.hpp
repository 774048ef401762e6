// The body of each section of the page.
#pragma once

#include <string>

#include "report/page/layers.hpp"

namespace kilonet::compiler::page {

/// In bytes: of the measured firmware, or without one the least that the model takes.
struct Needs {
  std::int64_t ram;
  std::int64_t flash;
};

Needs needs_of(const Findings& findings);

std::string parts_section(const Findings& findings);
std::string cycles_section(const Findings& findings, const Layers& layers);
std::string memory_section(const Findings& findings, const Layers& layers);
std::string error_section(const Findings& findings, const Layers& layers);
std::string graph_section(const Layers& layers);

}  // namespace kilonet::compiler::page

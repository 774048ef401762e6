// The files that come with the tools, wherever those were built or installed.
#pragma once

#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

/// By its path from the folder above `bin`.
Path installed(const Path& relative);

/// It holds `kilonet/` and nothing else, so a cross compiler may search it.
Path library_folder();

/// `files`, and under `kilonet/` the licence and each header that they reach. Includes become
/// relative, so the whole needs no include path.
std::vector<File> with_library(std::vector<File> files);

}  // namespace kilonet::compiler

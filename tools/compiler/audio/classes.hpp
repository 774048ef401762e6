// Folders of recordings by class, and the numbers of those classes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/diagnostics.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

struct Recordings {
  std::vector<Path> files;
  /// Both are empty unless the files lie in folders by class. A label is an index of `classes`.
  std::vector<std::string> classes = {};
  std::vector<std::int32_t> labels = {};
};

/// Each path is a sound file, or a folder of WAV files. Several such folders are classes, as are
/// the folders within a single one. `classes` are their names by number. Without those, they count
/// in the order of their names, with the classes that only the other parts of the data set have.
Recordings find_recordings(const std::vector<std::string>& paths, std::vector<std::string> classes,
                           Diagnostics& diagnostics);

}  // namespace kilonet::compiler

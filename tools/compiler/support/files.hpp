#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/limits.hpp"

namespace kilonet::compiler {

using Path = std::filesystem::path;

/// Refuses a file of more bytes, which are whole MiB.
std::string read_file(const Path& path, std::size_t most_bytes = kMostFileBytes);

/// Gives the next bytes of something: so many, or fewer at its end.
using ByteSource = std::function<std::string(std::size_t count)>;

ByteSource open_file(const Path& path);

struct File {
  Path path;
  std::string bytes;
};

/// Writes each file beside its place, then moves them all in: a failure leaves the old ones whole.
void write_files(const std::vector<File>& files);

/// The same, and it makes their folders, which a failure takes away again.
void write_files_and_folders(const std::vector<File>& files);

}  // namespace kilonet::compiler

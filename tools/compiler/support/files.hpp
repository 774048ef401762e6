#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kilonet::compiler {

using Path = std::filesystem::path;

std::string read_file(const Path& path);

struct File {
  Path path;
  std::string bytes;
};

/// Writes each file beside its place, then moves them all in: a failure leaves the old ones whole.
void write_files(const std::vector<File>& files);

/// A new, private folder that goes away with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace kilonet::compiler

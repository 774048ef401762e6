#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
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

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// For reading. `bytes` must outlive it.
Stream stream_of(const std::string& bytes);

/// Reads it to its end.
std::string rest_of(const Stream& stream);

struct File {
  Path path;
  std::string bytes;
};

/// Writes each file beside its place, then moves them all in: a failure leaves the old ones whole.
void write_files(const std::vector<File>& files);

/// The same, and it makes their folders, which a failure takes away again.
void write_files_and_folders(const std::vector<File>& files);

inline constexpr const char* kTemporaryRemedy = "set TMPDIR to a folder with free space";

/// A new, private folder that goes away with this object, or on an interrupt.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }
  /// Makes a file in it, and returns its path.
  Path write(const std::string& name, const std::string& bytes) const;

 private:
  Path path_;
};

}  // namespace kilonet::compiler

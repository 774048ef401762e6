#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "support/files.hpp"

struct zip;

namespace kilonet::compiler {

/// A zip file.
class Archive {
 public:
  explicit Archive(const Path& path);
  /// `bytes` must outlive it.
  static Archive in_memory(const std::string& bytes);

  /// The bytes of an archive of these files. The same files give the same bytes.
  static std::string of(const std::vector<File>& files);

  /// The size of each member, by its name.
  std::map<std::string, std::uint64_t> members() const;
  /// Reading to the member's end checks its checksum.
  ByteSource open(const std::string& name, std::size_t most_bytes = kMostFileBytes) const;
  /// Refuses a member that unpacks to more bytes, which are whole MiB.
  std::string read(const std::string& name, std::size_t most_bytes) const;

 private:
  explicit Archive(zip* archive);
  std::size_t size_of(const std::string& name, std::size_t most_bytes) const;

  std::shared_ptr<zip> archive_;
};

}  // namespace kilonet::compiler

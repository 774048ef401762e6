#pragma once

#include <cerrno>
#include <climits>
#include <cstdio>
#if defined(__unix__) || defined(__APPLE__)
#include <unistd.h>
#endif

#include "kilonet/train/checkpoint_format.hpp"

namespace kilonet {
namespace detail {

inline bool flush_to_disk(std::FILE* file) noexcept {
  bool is_stored = std::fflush(file) == 0;
#if defined(__unix__) || defined(__APPLE__)
  is_stored = is_stored && fsync(fileno(file)) == 0;
#endif
  return is_stored;
}

}  // namespace detail

/// A storage in a file, which the first save makes. `path` must outlive it.
class FileStorage {
 public:
  static constexpr std::size_t kEraseBytes = kStorageRowBytes;

  explicit FileStorage(const char* path) noexcept : path_(path) {}
  FileStorage(const FileStorage&) = delete;
  FileStorage& operator=(const FileStorage&) = delete;
  ~FileStorage() { close(); }

  static constexpr std::size_t capacity() noexcept { return INT_MAX; }

  Status read(std::size_t offset, void* to, std::size_t bytes) noexcept {
    if (file_ == nullptr) file_ = std::fopen(path_, "rb");
    if (file_ == nullptr) return errno == ENOENT ? Status::kTooSmall : Status::kStorageFailed;
    if (!seek(offset)) return Status::kStorageFailed;
    if (std::fread(to, 1, bytes, file_) == bytes) return Status::kOk;
    return std::ferror(file_) == 0 ? Status::kTooSmall : Status::kStorageFailed;
  }

  Status write(std::size_t offset, const std::uint32_t* row) noexcept {
    if (!writes_) {
      close();
      file_ = std::fopen(path_, "r+b");
      if (file_ == nullptr && errno == ENOENT) file_ = std::fopen(path_, "w+b");
      writes_ = file_ != nullptr;
    }
    return writes_ && seek(offset) && std::fwrite(row, kStorageRowBytes, 1, file_) == 1
               ? Status::kOk
               : Status::kStorageFailed;
  }

  Status flush() noexcept {
    const bool is_stored = writes_ && detail::flush_to_disk(file_);
    return close() && is_stored ? Status::kOk : Status::kStorageFailed;
  }

 private:
  bool seek(std::size_t offset) noexcept {
    std::clearerr(file_);
    return std::fseek(file_, static_cast<long>(offset), SEEK_SET) == 0;
  }

  bool close() noexcept {
    const bool is_closed = file_ == nullptr || std::fclose(file_) == 0;
    file_ = nullptr;
    writes_ = false;
    return is_closed;
  }

  const char* path_;
  std::FILE* file_ = nullptr;
  bool writes_ = false;
};

}  // namespace kilonet

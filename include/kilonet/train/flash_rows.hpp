#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/train/checkpoint_format.hpp"

namespace kilonet {

/// A storage in flash that is read as memory and written in rows of 512 bytes, as on the PSoC 6.
class FlashRows {
 public:
  static constexpr std::size_t kEraseBytes = kStorageRowBytes;

  /// Erases and writes one row, and returns whether it did.
  using WriteRow = bool (*)(std::uintptr_t address, const std::uint32_t* words);

  constexpr FlashRows(const volatile void* first_row, std::size_t bytes,
                      WriteRow write_row) noexcept
      : first_row_(first_row), bytes_(bytes / kEraseBytes * kEraseBytes), write_row_(write_row) {}

  constexpr std::size_t capacity() const noexcept { return bytes_; }

  /// As volatile, since the compiler takes an array in flash for a constant.
  Status read(std::size_t offset, void* to, std::size_t bytes) const noexcept {
    if (offset > bytes_ || bytes > bytes_ - offset) return Status::kTooSmall;
    const volatile Byte* const from = static_cast<const volatile Byte*>(first_row_) + offset;
    for (std::size_t i = 0; i < bytes; ++i) static_cast<Byte*>(to)[i] = from[i];
    return Status::kOk;
  }

  Status write(std::size_t offset, const std::uint32_t* row) const noexcept {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(first_row_) + offset;
    if (address % kEraseBytes != 0) return Status::kMisaligned;
    return write_row_(address, row) ? Status::kOk : Status::kStorageFailed;
  }

  static Status flush() noexcept { return Status::kOk; }

 private:
  const volatile void* first_row_;
  std::size_t bytes_;
  WriteRow write_row_;
};

}  // namespace kilonet

// The file that `kilonet pack` writes: this head, then the bytes of a model's constants.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/status.hpp"
#include "kilonet/numeric/crc.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet::detail {

struct WeightFileHead {
  static constexpr std::uint32_t kMagic = 0x5457'4E4B;  // "KNWT"
  static constexpr std::uint32_t kVersion = 1;
  static constexpr std::size_t kUncheckedBytes = 8;

  std::uint32_t magic;
  /// Of all that follows it.
  std::uint32_t crc;
  std::uint32_t version;
  std::uint32_t constants_bytes;
  std::uint64_t structure_hash;
  std::uint64_t model_hash;
};

/// Reads no byte beyond `size`, which may be more than the file's.
inline Status check_weight_file(const void* file, std::size_t size, std::uint64_t structure_hash,
                                std::size_t constants_bytes) noexcept {
  using Head = WeightFileHead;
  if (file == nullptr || size < sizeof(Head)) return Status::kTooSmall;
  if (reinterpret_cast<std::uintptr_t>(file) % kScratchAlignment != 0) return Status::kMisaligned;
  const auto head = load<Head>(file);
  if (head.magic != Head::kMagic) return Status::kDamaged;
  if (head.version > Head::kVersion) return Status::kOtherVersion;
  if (head.structure_hash != structure_hash || head.constants_bytes != constants_bytes)
    return Status::kOtherModel;
  if (size - sizeof(Head) < constants_bytes) return Status::kTooSmall;
  const std::uint32_t crc = crc32(static_cast<const Byte*>(file) + Head::kUncheckedBytes,
                                  sizeof(Head) - Head::kUncheckedBytes + constants_bytes);
  return crc == head.crc ? Status::kOk : Status::kDamaged;
}

}  // namespace kilonet::detail

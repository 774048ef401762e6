// The bytes of a checkpoint, and how to find the newest. docs/checkpoints.md specifies them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/numeric/crc.hpp"
#include "kilonet/train/learnt.hpp"

namespace kilonet {

/// A storage is written in rows of this size, and a checkpoint starts at one.
inline constexpr std::size_t kStorageRowBytes = 512;

namespace detail {

/// Then come the table of tensors, the arrays, and the CRC of all before it. Every version keeps
/// the first four fields and the CRC.
struct CheckpointHead {
  static constexpr std::uint32_t kMagic = 0x5043'4E4B;  // "KNCP"
  static constexpr std::uint32_t kVersion = 1;

  std::uint32_t magic;
  std::uint32_t version;
  std::uint32_t bytes;
  std::uint32_t sequence;
  std::uint64_t model;
  TrainCounts counts;
  std::uint32_t tensors;
  std::uint32_t values;

  constexpr std::size_t arrays_at() const noexcept {
    return sizeof(CheckpointHead) + tensors * sizeof(TrainedTensor);
  }

  /// The weights, the gradients if a batch is under way, and the moments.
  constexpr std::uint64_t needed_bytes() const noexcept {
    const std::uint64_t arrays =
        (counts.pending > 0 ? 2U : 1U) + static_cast<std::uint64_t>(counts.optimiser);
    return sizeof(CheckpointHead) + std::uint64_t{tensors} * sizeof(TrainedTensor) +
           4 * arrays * values + 4;
  }
};
static_assert(sizeof(CheckpointHead) == 48 && sizeof(TrainedTensor) == 12);

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) noexcept {
  return divide_up(bytes, unit) * unit;
}

/// Of the largest checkpoint of a trainer.
constexpr std::size_t slot_bytes(std::size_t tensors, int count, Optimiser most) noexcept {
  CheckpointHead head = {};
  head.counts = {most, 0, 0, 1};
  head.tensors = static_cast<std::uint32_t>(tensors);
  head.values = static_cast<std::uint32_t>(count);
  return round_up(static_cast<std::size_t>(head.needed_bytes()), kStorageRowBytes);
}

struct FoundCheckpoint {
  Status status;
  std::size_t offset = 0;
  CheckpointHead head = {};
};

/// The status is kOk, kNoCheckpoint, kDamaged or kStorageFailed.
template <typename Storage>
FoundCheckpoint checkpoint_at(Storage& storage, std::size_t offset) noexcept {
  FoundCheckpoint found = {Status::kOk, offset};
  const auto read = [&](std::size_t at, void* to, std::size_t bytes) {
    const Status status = storage.read(offset + at, to, bytes);
    if (status != Status::kOk)
      found.status = status == Status::kTooSmall ? Status::kDamaged : Status::kStorageFailed;
    return status == Status::kOk;
  };
  if (!read(0, &found.head.magic, 4)) return found;
  if (found.head.magic != CheckpointHead::kMagic) return {Status::kNoCheckpoint};
  if (!read(0, &found.head, sizeof found.head)) return found;
  if (found.head.bytes <= sizeof found.head) return {Status::kDamaged};

  // The CRC of any bytes and their own CRC.
  constexpr std::uint32_t kResidue = 0x2144'DF1C;
  std::uint32_t crc = 0;
  Byte piece[128];
  for (std::size_t at = 0; at < found.head.bytes; at += sizeof piece) {
    const std::size_t bytes = lesser<std::size_t>(sizeof piece, found.head.bytes - at);
    if (!read(at, piece, bytes)) return found;
    crc = crc32(piece, bytes, crc);
  }
  return crc == kResidue ? found : FoundCheckpoint{Status::kDamaged};
}

/// Visits what each row starts. Returns false if the storage fails.
template <typename Storage, typename Visit>
bool for_each_checkpoint(Storage& storage, Visit visit) noexcept {
  for (std::size_t offset = 0;;) {
    Word first = 0;
    const Status status = storage.read(offset, &first, sizeof first);
    if (status != Status::kOk) return status == Status::kTooSmall;
    FoundCheckpoint found = checkpoint_at(storage, offset);
    found.offset = offset;
    if (found.status == Status::kStorageFailed) return false;
    if (found.status != Status::kNoCheckpoint && !visit(found)) return false;
    offset += round_up(found.status == Status::kOk ? found.head.bytes : 1, kStorageRowBytes);
  }
}

/// All rows are searched, so no checkpoint is lost when the slots change their size.
template <typename Storage>
FoundCheckpoint newest_checkpoint(Storage& storage) noexcept {
  FoundCheckpoint newest = {Status::kNoCheckpoint};
  const bool is_read = for_each_checkpoint(storage, [&](const FoundCheckpoint& found) {
    if (newest.status != Status::kOk ||
        (found.status == Status::kOk && found.head.sequence > newest.head.sequence))
      newest = found;
    return true;
  });
  if (!is_read) return {Status::kStorageFailed};
  const CheckpointHead& head = newest.head;
  if (newest.status != Status::kOk) return newest;
  if (head.version != CheckpointHead::kVersion) {
    newest.status = Status::kOtherVersion;
  } else if (head.counts.optimiser > Optimiser::kAdam || head.bytes != head.needed_bytes()) {
    newest.status = Status::kDamaged;
  }
  return newest;
}

}  // namespace detail
}  // namespace kilonet

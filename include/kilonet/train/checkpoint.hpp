// Saves and loads what was learnt. A save never touches the newest checkpoint.
#pragma once

#include <initializer_list>

#include "kilonet/train/checkpoint_format.hpp"

namespace kilonet::detail {

/// Sends a stream of bytes to a storage, row by row, and ends it with its CRC.
template <typename Storage>
class RowWriter {
 public:
  RowWriter(Storage& storage, std::size_t offset) noexcept : storage_(storage), offset_(offset) {}

  /// `bytes` is a multiple of 4.
  void add(const void* from, std::size_t bytes) noexcept {
    crc_ = crc32(from, bytes, crc_);
    for (int i = 0; i < static_cast<int>(bytes / 4); ++i) put(load<Word>(from, i));
  }

  Status finish() noexcept {
    put(crc_);
    while (used_ != 0) put(0);
    return status_ == Status::kOk ? storage_.flush() : status_;
  }

 private:
  void put(Word word) noexcept {
    row_[used_++] = word;
    if (used_ < kStorageRowBytes / 4) return;
    if (status_ == Status::kOk) status_ = storage_.write(offset_, row_);
    offset_ += kStorageRowBytes;
    used_ = 0;
  }

  Storage& storage_;
  std::size_t offset_;
  Word row_[kStorageRowBytes / 4] = {};
  std::size_t used_ = 0;
  std::uint32_t crc_ = 0;
  Status status_ = Status::kOk;
};

/// The newest checkpoint, with kOtherModel if it is not of this model and these tensors.
template <typename Storage>
FoundCheckpoint own_checkpoint(Storage& storage, const Learnt& learnt) noexcept {
  const FoundCheckpoint found = newest_checkpoint(storage);
  if (found.status != Status::kOk) return found;
  if (found.head.model != learnt.model || found.head.tensors != learnt.tensors.size() ||
      found.head.values != static_cast<std::uint32_t>(learnt.count))
    return {Status::kOtherModel};
  std::size_t at = found.offset + sizeof found.head;
  for (const TrainedTensor& own : learnt.tensors) {
    TrainedTensor stored = {};
    if (storage.read(at, &stored, sizeof stored) != Status::kOk) return {Status::kStorageFailed};
    if (stored.layer != own.layer || stored.role != own.role || stored.count != own.count)
      return {Status::kOtherModel};
    at += sizeof stored;
  }
  return found;
}

template <typename Storage>
Status save_checkpoint(Storage& storage, const Learnt& learnt) noexcept {
  const std::size_t slot =
      round_up(slot_bytes(learnt.tensors.size(), learnt.count, learnt.most), Storage::kEraseBytes);
  if (storage.capacity() / 2 < slot) return Status::kTooSmall;
  const FoundCheckpoint last = own_checkpoint(storage, learnt);
  if (last.status != Status::kOk && last.status != Status::kNoCheckpoint &&
      last.status != Status::kDamaged)
    return last.status;

  CheckpointHead head = {CheckpointHead::kMagic,
                         CheckpointHead::kVersion,
                         0,
                         last.head.sequence + 1,
                         learnt.model,
                         learnt.counts,
                         static_cast<std::uint32_t>(learnt.tensors.size()),
                         static_cast<std::uint32_t>(learnt.count)};
  head.bytes = static_cast<std::uint32_t>(head.needed_bytes());
  const std::size_t offset =
      last.status != Status::kOk || round_up(head.bytes, Storage::kEraseBytes) <= last.offset
          ? 0
          : greater(slot, round_up(last.offset + last.head.bytes, Storage::kEraseBytes));
  if (offset + head.bytes > storage.capacity()) return Status::kTooSmall;

  const std::size_t array_bytes = 4 * std::size_t{head.values};
  RowWriter writer(storage, offset);
  writer.add(&head, sizeof head);
  writer.add(learnt.tensors.data(), head.tensors * sizeof(TrainedTensor));
  writer.add(learnt.values, (head.counts.pending > 0 ? 2 : 1) * array_bytes);
  writer.add(learnt.moment(0), static_cast<std::size_t>(head.counts.optimiser) * array_bytes);
  if (const Status status = writer.finish(); status != Status::kOk) return status;
  const FoundCheckpoint written = checkpoint_at(storage, offset);
  return written.status == Status::kOk && written.head.sequence == head.sequence
             ? Status::kOk
             : Status::kStorageFailed;
}

/// Returns false if the storage fails, which leaves `learnt` half read.
template <typename Storage>
bool read_checkpoint(Storage& storage, const FoundCheckpoint& found,
                     const Learnt& learnt) noexcept {
  const TrainCounts& counts = found.head.counts;
  const std::size_t array_bytes = 4 * std::size_t{found.head.values};
  const std::size_t first_bytes = (counts.pending > 0 ? 2 : 1) * array_bytes;
  const std::size_t at = found.offset + found.head.arrays_at();
  learnt.drop_batch();
  learnt.counts = counts;
  if (counts.optimiser > learnt.most) learnt.start_optimiser(Optimiser::kSgd);
  return storage.read(at, learnt.values, first_bytes) == Status::kOk &&
         storage.read(at + first_bytes, learnt.moment(0),
                      static_cast<std::size_t>(learnt.counts.optimiser) * array_bytes) ==
             Status::kOk;
}

/// The newest goes last, so that a cut never brings back an older one.
template <typename Storage>
Status erase_checkpoints(Storage& storage) noexcept {
  const FoundCheckpoint newest = newest_checkpoint(storage);
  if (newest.status == Status::kStorageFailed) return newest.status;
  const Word blank[kStorageRowBytes / 4] = {};
  for (const bool spares_newest : {true, false}) {
    const bool is_erased = for_each_checkpoint(storage, [&](const FoundCheckpoint& found) {
      return (spares_newest && found.offset == newest.offset) ||
             (storage.write(found.offset, blank) == Status::kOk && storage.flush() == Status::kOk);
    });
    if (!is_erased) return Status::kStorageFailed;
  }
  return Status::kOk;
}

}  // namespace kilonet::detail

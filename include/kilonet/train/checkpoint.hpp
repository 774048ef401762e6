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

/// Whether a checkpoint of this trainer lacks one of its tensors.
inline bool lacks(const CheckpointHead& head, const Learnt& learnt, std::size_t tensor) noexcept {
  return head.tensors != learnt.tensors.size() && learnt.is_added(tensor);
}

/// The newest checkpoint, with kOtherModel if it is not of this model and these tensors. It has
/// either all the added biases or none.
template <typename Storage>
FoundCheckpoint own_checkpoint(Storage& storage, const Learnt& learnt) noexcept {
  const FoundCheckpoint found = newest_checkpoint(storage);
  if (found.status != Status::kOk) return found;
  if (found.head.model != learnt.model) return {Status::kOtherModel};
  std::uint32_t tensors = 0;
  std::uint32_t values = 0;
  for (std::size_t i = 0; i < learnt.tensors.size(); ++i) {
    if (lacks(found.head, learnt, i)) continue;
    if (tensors == found.head.tensors) return {Status::kOtherModel};
    const TrainedTensor& own = learnt.tensors[i];
    TrainedTensor stored = {};
    const std::size_t at = found.offset + sizeof found.head + tensors++ * sizeof stored;
    if (storage.read(at, &stored, sizeof stored) != Status::kOk) return {Status::kStorageFailed};
    if (stored.layer != own.layer || stored.role != own.role || stored.count != own.count)
      return {Status::kOtherModel};
    values += own.count;
  }
  return tensors == found.head.tensors && values == found.head.values
             ? found
             : FoundCheckpoint{Status::kOtherModel};
}

/// Ends the checkpoint that `writer` began at `offset`, and reads it back.
template <typename Storage>
Status finish_checkpoint(Storage& storage, RowWriter<Storage>& writer, std::size_t offset,
                         std::uint32_t sequence) noexcept {
  if (const Status status = writer.finish(); status != Status::kOk) return status;
  const FoundCheckpoint written = checkpoint_at(storage, offset);
  return written.status == Status::kOk && written.head.sequence == sequence
             ? Status::kOk
             : Status::kStorageFailed;
}

/// Copies a checkpoint to the start of the storage, as the newest. Its own bytes lie beyond those.
template <typename Storage>
KILONET_DETAIL_KERNEL Status move_to_start(Storage& storage, FoundCheckpoint& last) noexcept {
  ++last.head.sequence;
  RowWriter writer(storage, 0);
  writer.add(&last.head, sizeof last.head);
  for (std::size_t at = sizeof last.head; at + 4 < last.head.bytes; at += 4) {
    Word word = 0;
    if (storage.read(last.offset + at, &word, 4) != Status::kOk) return Status::kStorageFailed;
    writer.add(&word, 4);
  }
  last.offset = 0;
  return finish_checkpoint(storage, writer, 0, last.head.sequence);
}

template <typename Storage>
KILONET_DETAIL_KERNEL Status write_checkpoint(Storage& storage, std::size_t offset,
                                              const CheckpointHead& head,
                                              const Learnt& learnt) noexcept {
  const std::size_t array_bytes = 4 * std::size_t{head.values};
  RowWriter writer(storage, offset);
  writer.add(&head, sizeof head);
  writer.add(learnt.tensors.data(), head.tensors * sizeof(TrainedTensor));
  writer.add(learnt.values, (head.counts.pending > 0 ? 2 : 1) * array_bytes);
  writer.add(learnt.moment(0), static_cast<std::size_t>(head.counts.optimiser) * array_bytes);
  return finish_checkpoint(storage, writer, offset, head.sequence);
}

template <typename Storage>
Status save_checkpoint(Storage& storage, const Learnt& learnt) noexcept {
  const auto whole = [](std::size_t bytes) { return round_up(bytes, Storage::kEraseBytes); };
  const std::size_t slot = whole(slot_bytes(learnt.tensors.size(), learnt.count, learnt.most));
  if (storage.capacity() / 2 < slot) return Status::kTooSmall;
  FoundCheckpoint last = own_checkpoint(storage, learnt);
  if (last.status != Status::kOk && last.status != Status::kNoCheckpoint &&
      last.status != Status::kDamaged)
    return last.status;

  CheckpointHead head = {CheckpointHead::kMagic,
                         CheckpointHead::kVersion,
                         0,
                         0,
                         learnt.model,
                         learnt.counts,
                         static_cast<std::uint32_t>(learnt.tensors.size()),
                         static_cast<std::uint32_t>(learnt.count)};
  head.bytes = static_cast<std::uint32_t>(head.needed_bytes());
  const auto free_offset = [&] {
    return last.status != Status::kOk || whole(head.bytes) <= last.offset
               ? 0
               : greater(slot, whole(last.offset + last.head.bytes));
  };
  const auto fits = [&] { return free_offset() + head.bytes <= storage.capacity(); };
  // A checkpoint from a time of smaller slots may lie across both of today's.
  if (!fits() && whole(last.head.bytes) <= last.offset) {
    if (const Status status = move_to_start(storage, last); status != Status::kOk) return status;
  }
  if (!fits()) return Status::kTooSmall;
  head.sequence = last.head.sequence + 1;
  return write_checkpoint(storage, free_offset(), head, learnt);
}

/// Returns false if the storage fails, which leaves `learnt` half read.
template <typename Storage>
bool read_checkpoint(Storage& storage, const FoundCheckpoint& found,
                     const Learnt& learnt) noexcept {
  std::size_t at = found.offset + found.head.arrays_at();
  const auto read_array = [&](float* array) {
    float* next = array;
    for (std::size_t i = 0; i < learnt.tensors.size(); next += learnt.tensors[i++].count) {
      const std::uint32_t count = learnt.tensors[i].count;
      if (!lacks(found.head, learnt, i)) {
        if (storage.read(at, next, 4 * std::size_t{count}) != Status::kOk) return false;
        at += 4 * std::size_t{count};
        continue;
      }
      const int stand_in = learnt.stand_ins[i];
      const float* const from =
          stand_in < 0 ? nullptr : array + learnt.offset_of(static_cast<std::size_t>(stand_in));
      for (std::uint32_t k = 0; k < count; ++k) next[k] = from == nullptr ? 0 : from[k];
    }
    return true;
  };
  const TrainCounts& counts = found.head.counts;
  learnt.drop_batch();
  learnt.counts = counts;
  if (counts.optimiser > learnt.most) learnt.start_optimiser(Optimiser::kSgd);
  bool is_read =
      read_array(learnt.values) && (counts.pending == 0 || read_array(learnt.gradients()));
  for (int i = 0; is_read && i < static_cast<int>(learnt.counts.optimiser); ++i)
    is_read = read_array(learnt.moment(i));
  return is_read;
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

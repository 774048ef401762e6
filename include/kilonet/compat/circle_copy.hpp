// Copies a .circle or .tflite file with other data for some tensors.
//
// The data goes where the old was, and no other byte changes. But a converter stores equal data
// once, and a tensor that shares its buffer needs a new one. A FlatBuffer's offsets only point
// forward, so a new root table, list of buffers and those buffers then go in front of the file.
#pragma once

#include "kilonet/compat/circle_file.hpp"

namespace kilonet::detail {

class CircleCopy {
  using Position = FlatFile::Position;

 public:
  CircleCopy(CircleFile& from, Span<const std::uint32_t> tensors, std::FILE* to) noexcept
      : from_(from),
        tensors_(tensors),
        to_(to),
        slots_(static_cast<Position>(from.slot_count(from.root()))) {
    for (const std::uint32_t tensor : tensors) new_buffers_ += is_shared(tensor) ? 1U : 0U;
    if (new_buffers_ == 0) return;
    shift_ = first_new_buffer();
    for (const std::uint32_t tensor : tensors) shift_ += is_shared(tensor) ? room_for(tensor) : 0;
  }

  /// False if it needs new buffers, but the file has data at fixed offsets.
  bool is_possible() noexcept {
    for (std::uint32_t i = 0; shift_ != 0 && i < from_.buffers().count; ++i) {
      if (from_.scalar<std::uint64_t>(from_.item(from_.buffers(), i), slot::kOuterOffset) > 1)
        return false;
    }
    return true;
  }

  /// `put_data(i)` writes as many bytes as tensors[i] had to the file. Returns whether all is well.
  template <typename PutData>
  bool write(PutData put_data) noexcept {
    for (Position at = 0; at < shift_; at += 4) put(at, 0U);
    from_.in_pieces({0, from_.size()}, [&](const void* piece, std::size_t bytes) {
      std::fwrite(piece, 1, bytes, to_);
    });
    if (shift_ != 0) put_root();
    Position next = first_new_buffer();
    std::uint32_t index = from_.buffers().count;
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      if (is_shared(tensors_[i])) {
        put_buffer(next, index++, tensors_[i]);
        next += room_for(tensors_[i]);
      } else {
        seek(shift_ + from_.data_of(tensors_[i]).first);
      }
      put_data(i);
    }
    return is_placed_ && from_.is_sound() && std::ferror(to_) == 0 && is_possible();
  }

 private:
  static constexpr Position aligned(Position bytes) noexcept { return (bytes + 15) / 16 * 16; }

  bool is_shared(std::uint32_t tensor) noexcept {
    const std::uint32_t buffer = from_.buffer_of(tensor);
    const FlatFile::Vector subgraphs = from_.vector(from_.root(), slot::kSubgraphs);
    int users = 0;
    for (std::uint32_t graph = 0; graph < subgraphs.count; ++graph) {
      const FlatFile::Vector all = from_.vector(from_.item(subgraphs, graph), slot::kTensors);
      for (std::uint32_t i = 0; i < all.count; ++i)
        users += from_.scalar<std::uint32_t>(from_.item(all, i), slot::kBuffer) == buffer ? 1 : 0;
    }
    return users > 1;
  }

  // In front: the file's first 8 bytes, the root's slots, the root, the list, and the buffers.
  Position new_root() const noexcept { return aligned(12 + 2 * slots_); }
  Position new_list() const noexcept { return new_root() + 4 + 4 * slots_; }
  Position first_new_buffer() noexcept {
    return aligned(new_list() + 4 + 4 * (from_.buffers().count + new_buffers_));
  }
  Position room_for(std::uint32_t tensor) noexcept {
    return 32 + aligned(from_.data_of(tensor).count);
  }

  /// The root has the version, and offsets in all other slots.
  void put_root() noexcept {
    link(0, new_root());
    put(4, from_.at<std::uint32_t>(4));
    put_table(8, new_root(), slots_);
    for (Position i = 0; i < slots_; ++i) {
      const int index = static_cast<int>(i);
      const Position at = new_root() + 4 + 4 * i;
      if (from_.field(from_.root(), index) == 0) {
        put(12 + 2 * i, std::uint16_t{0});
      } else if (index == slot::kVersion) {
        put(at, from_.scalar<std::uint32_t>(from_.root(), index));
      } else {
        link(at, index == slot::kBuffers ? new_list() : shift_ + from_.child(from_.root(), index));
      }
    }
    const FlatFile::Vector old = from_.buffers();
    put(new_list(), old.count + new_buffers_);
    for (std::uint32_t i = 0; i < old.count; ++i)
      link(new_list() + 4 + 4 * i, shift_ + from_.item(old, i));
  }

  /// It ends where the data starts, 32 bytes on.
  void put_buffer(Position at, std::uint32_t index, std::uint32_t tensor) noexcept {
    put(shift_ + from_.field(from_.item(from_.tensors(), tensor), slot::kBuffer), index);
    link(new_list() + 4 + 4 * index, at + 8);
    put_table(at, at + 8, 1);
    link(at + 12, at + 28);
    put(at + 28, from_.data_of(tensor).count);
  }

  /// With `count` fields of 4 bytes.
  void put_table(Position slots, Position table, Position count) noexcept {
    put(slots, static_cast<std::uint16_t>(4 + 2 * count));
    put(slots + 2, static_cast<std::uint16_t>(4 + 4 * count));
    for (Position i = 0; i < count; ++i)
      put(slots + 4 + 2 * i, static_cast<std::uint16_t>(4 + 4 * i));
    put(table, table - slots);
  }

  void link(Position at, Position target) noexcept { put(at, target - at); }

  template <typename T>
  void put(Position at, T value) noexcept {
    seek(at);
    std::fwrite(&value, sizeof value, 1, to_);
  }

  void seek(Position at) noexcept {
    is_placed_ = is_placed_ && std::fseek(to_, static_cast<long>(at), SEEK_SET) == 0;
  }

  CircleFile& from_;
  Span<const std::uint32_t> tensors_;
  std::FILE* to_;
  Position slots_;
  std::uint32_t new_buffers_ = 0;
  /// Of the old file within the new one.
  Position shift_ = 0;
  bool is_placed_ = true;
};

}  // namespace kilonet::detail

// Reads a FlatBuffer where it lies in a file, with every offset checked, and with no heap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace kilonet::detail {

/// A table is known by its position, and 0 stands for none. What lies outside the file reads as 0,
/// and makes the file unsound.
class FlatFile {
 public:
  using Position = std::uint32_t;

  struct Vector {
    Position first = 0;
    std::uint32_t count = 0;
  };

  explicit FlatFile(std::FILE* file) noexcept : file_(file) {
    const long size = file != nullptr && std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : 0;
    is_sound_ = size > 0 && size < 0x7F00'0000;
    end_ = is_sound_ ? static_cast<Position>(size) : 0;
  }

  /// The FlatBuffer that a vector of bytes holds.
  FlatFile within(Vector bytes) const noexcept {
    FlatFile inner = *this;
    inner.begin_ = bytes.first;
    inner.end_ = bytes.first + bytes.count;
    return inner;
  }

  bool is_sound() const noexcept { return is_sound_; }
  Position size() const noexcept { return end_; }

  /// Returns `holds`. If not, the file is unsound.
  bool require(bool holds) noexcept {
    is_sound_ = is_sound_ && holds;
    return holds;
  }

  bool has(Position at, std::uint64_t bytes) noexcept {
    return require(is_sound_ && at >= begin_ && at + bytes <= end_);
  }

  bool read(Position at, void* to, std::size_t bytes) noexcept {
    return has(at, bytes) && require(std::fseek(file_, static_cast<long>(at), SEEK_SET) == 0 &&
                                     std::fread(to, 1, bytes, file_) == bytes);
  }

  template <typename T>
  T at(Position position) noexcept {
    T value = {};
    return read(position, &value, sizeof value) ? value : T{};
  }

  bool spells(Vector bytes, const char* text) noexcept {
    for (std::uint32_t i = 0; i < bytes.count; ++i) {
      if (text[i] == '\0' || at<char>(bytes.first + i) != text[i]) return false;
    }
    return text[bytes.count] == '\0';
  }

  bool is_identified_as(const char* name) noexcept { return spells({begin_ + 4, 4}, name); }
  Position root() noexcept { return follow(begin_); }

  int slot_count(Position table) noexcept {
    return table == 0 ? 0 : at<std::uint16_t>(slots_of(table)) / 2 - 2;
  }
  Position end_of(Position table) noexcept {
    return table + at<std::uint16_t>(slots_of(table) + 2);
  }

  /// 0 if the table leaves it out.
  Position field(Position table, int slot) noexcept {
    if (slot >= slot_count(table)) return 0;
    const auto offset = at<std::uint16_t>(slots_of(table) + 4 + 2 * static_cast<Position>(slot));
    return offset == 0 ? 0 : table + offset;
  }

  template <typename T>
  T scalar(Position table, int slot) noexcept {
    const Position position = field(table, slot);
    return position == 0 ? T{} : at<T>(position);
  }

  Position child(Position table, int slot) noexcept {
    const Position position = field(table, slot);
    return position == 0 ? 0 : follow(position);
  }

  Vector vector(Position table, int slot, std::uint32_t item_bytes = 4) noexcept {
    const Position head = child(table, slot);
    if (head == 0) return {};
    const Vector items = {head + 4, at<std::uint32_t>(head)};
    return has(items.first, std::uint64_t{items.count} * item_bytes) ? items : Vector{};
  }

  /// Of a vector of tables.
  Position item(Vector tables, std::uint32_t index) noexcept {
    return require(index < tables.count) ? follow(tables.first + 4 * index) : 0;
  }

  /// Of a vector of 32-bit numbers.
  std::uint32_t count_in(Vector numbers, std::uint32_t number) noexcept {
    std::uint32_t count = 0;
    for (std::uint32_t i = 0; i < numbers.count; ++i)
      count += at<std::uint32_t>(numbers.first + 4 * i) == number ? 1U : 0U;
    return count;
  }

  /// Gives `take` a pointer and a size for each piece of the bytes.
  template <typename Take>
  void in_pieces(Vector bytes, Take take) noexcept {
    unsigned char piece[128];
    while (bytes.count > 0) {
      const std::uint32_t size = bytes.count < sizeof piece ? bytes.count : sizeof piece;
      if (!read(bytes.first, piece, size)) return;
      take(piece, size);
      bytes = {bytes.first + size, bytes.count - size};
    }
  }

 private:
  Position follow(Position position) noexcept {
    const auto offset = at<Position>(position);
    return has(position, std::uint64_t{offset} + 4) ? position + offset : 0;
  }

  Position slots_of(Position table) noexcept { return table - at<Position>(table); }

  std::FILE* file_;
  Position begin_ = 0;
  Position end_ = 0;
  bool is_sound_ = false;
};

}  // namespace kilonet::detail

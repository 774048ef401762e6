// Changes a FlatBuffer without its schema. Offsets only point forward, so new tables and vectors go
// in front of the old bytes, and may point into them. It lies here to keep FlatBuffers in this
// folder.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kilonet/compat/flat_file.hpp"

namespace kilonet::compiler {

class FlatPrefix {
 public:
  using Position = detail::FlatFile::Position;
  /// A table, a vector or a string.
  using Object = std::uint32_t;

  /// By slot: an object, or the bits of a number.
  using Fields = std::map<int, std::uint64_t>;

  /// `file` reads the places of things in `bytes`.
  FlatPrefix(const std::string& bytes, detail::FlatFile& file);
  ~FlatPrefix();

  /// Of the old bytes.
  Object at(Position position) const { return end_ - position; }
  std::vector<Object> items(detail::FlatFile::Vector tables) const;

  /// Of a string or a vector of numbers.
  template <typename Numbers>
  Object numbers(const Numbers& values) {
    return aligned(values.data(), values.size(), sizeof values[0]);
  }
  Object list(const std::vector<Object>& objects);
  Object text(const std::string& letters);

  /// `layout` has a letter for each slot: the bytes of a number, or 'o' for an object. The table
  /// has `fields`, and for the rest those of the old table at `like`.
  Object table(std::string_view layout, Fields fields, Position like = 0);

  /// The new file, which ends with the old one.
  std::string finish(Object root, const std::string& identifier);

 private:
  struct Writer;

  Object aligned(const void* values, std::size_t count, std::size_t width);

  detail::FlatFile& file_;
  std::unique_ptr<Writer> writer_;
  std::size_t padding_;
  Position end_;
};

}  // namespace kilonet::compiler

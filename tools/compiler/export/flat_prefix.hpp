// Changes a FlatBuffer without its schema. Offsets only point forward, so new tables and vectors go
// in front of the old bytes, and may point into them.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <map>
#include <string>
#include <string_view>

#include "kilonet/compat/flat_file.hpp"

namespace kilonet::compiler {

class FlatPrefix {
 public:
  using Position = detail::FlatFile::Position;
  using Object = flatbuffers::Offset<void>;

  /// By slot: an object, or the bits of a number.
  using Fields = std::map<int, std::uint64_t>;

  /// `file` reads the places of things in `bytes`.
  FlatPrefix(const std::string& bytes, detail::FlatFile& file);

  /// Of the old bytes.
  Object at(Position position) const { return {end_ - position}; }
  std::vector<Object> items(detail::FlatFile::Vector tables) const;

  template <typename T>
  Object vector(const std::vector<T>& values) {
    return builder_.CreateVector(values).Union();
  }
  Object text(const std::string& letters) { return builder_.CreateString(letters).Union(); }
  /// Aligned for any element.
  Object data(const std::string& bytes);

  /// `layout` has a letter for each slot: the bytes of a number, or 'o' for an object. The table
  /// has `fields`, and for the rest those of the old table at `like`.
  Object table(std::string_view layout, Fields fields, Position like = 0);

  /// The new file, which ends with the old one.
  std::string finish(Object root, const std::string& identifier);

 private:
  detail::FlatFile& file_;
  flatbuffers::FlatBufferBuilder builder_;
  std::size_t padding_;
  Position end_;
};

}  // namespace kilonet::compiler

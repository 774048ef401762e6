// Changes a FlatBuffer without its schema. Offsets only point forward, so new tables and vectors go
// in front of the old bytes, and may point into them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "import/tflite/verified.hpp"

namespace kilonet::compiler {

class FlatPrefix {
 public:
  /// A table, a vector or a string.
  using Object = std::uint32_t;

  /// By the field's offset in a vtable: an object, or the bits of a number.
  using Fields = std::map<flatbuffers::voffset_t, std::uint64_t>;

  /// `edited` is `old` with some values changed in place. Pointers are into `old`.
  FlatPrefix(const std::string& old, const std::string& edited);

  Object at(const void* old) const {
    return end_ - static_cast<Object>(static_cast<const char*>(old) - old_.data());
  }

  template <typename T>
  std::vector<Object> objects(const std::vector<const T*>& tables) const {
    std::vector<Object> found;
    found.reserve(tables.size());
    for (const T* table : tables) found.push_back(at(table));
    return found;
  }

  /// Of a string or a vector of numbers.
  template <typename Numbers>
  Object numbers(const Numbers& values) {
    return aligned(values.data(), values.size(), sizeof values[0]);
  }
  Object list(const std::vector<Object>& objects);
  Object text(const std::string& letters);

  /// `layout` has a letter for each field: the bytes of a number, or 'o' for an object. The table
  /// has `fields`, and for the rest those of the old table `like`.
  Object table(std::string_view layout, Fields fields, const void* like = nullptr);

  /// The new file, which ends with the old one.
  std::string finish(Object root, const std::string& identifier);

 private:
  void add_old_fields(std::string_view layout, const flatbuffers::Table& like,
                      Fields& fields) const;
  Object aligned(const void* values, std::size_t count, std::size_t width);

  const std::string& old_;
  flatbuffers::FlatBufferBuilder writer_;
  std::size_t padding_;
  Object end_;
};

}  // namespace kilonet::compiler

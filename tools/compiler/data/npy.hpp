// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

/// Little-endian and row-major, however the file had it.
struct Array {
  /// As NumPy names it: "int8", "float32". Booleans count as "uint8".
  std::string type;
  std::vector<std::size_t> shape;
  std::string bytes;

  std::size_t element_bytes() const { return std::stoul(type.substr(type.find('t') + 1)) / 8; }
  std::vector<float> floats() const;
};

/// What a file says before its data.
struct NpyHeader {
  std::string type;
  std::vector<std::size_t> shape;
  std::size_t element_bytes;
  std::size_t bytes;
  bool big_endian;
  bool column_major;

  static NpyHeader read(const ByteSource& source);
  /// Where the element that is stored at `index` comes in row-major order.
  std::size_t place_of(std::size_t index) const;
  /// Of one element as the file stores it.
  float value_at(const char* stored) const;
};

Array parse_npy(const std::string& file);

std::string format_npy(const Array& array);

}  // namespace kilonet::compiler

// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace kilonet::compiler {

/// Little-endian and row-major, however the file had it.
struct Array {
  /// As NumPy names it: "int8", "float32".
  std::string type;
  std::vector<std::size_t> shape;
  std::string bytes;
};

Array parse_npy(const std::string& file);

std::string format_npy(const Array& array);

}  // namespace kilonet::compiler

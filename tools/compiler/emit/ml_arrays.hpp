// Blobs as C arrays, under the names that Infineon's generated headers use.
#pragma once

#include <array>
#include <cstring>
#include <string>

#include "kilonet/compat/ml_layout.hpp"

namespace kilonet::compiler {

template <typename T>
using ByMlFormat = std::array<T, detail::kMlFormatCount>;

/// As --format spells them.
inline constexpr ByMlFormat<const char*> kMlFormats = {"float32", "int16x16", "int16x8", "int8x8"};
inline constexpr ByMlFormat<const char*> kMlComponents = {
    "COMPONENT_ML_FLOAT32", "COMPONENT_ML_INT16x16", "COMPONENT_ML_INT16x8", "COMPONENT_ML_INT8x8"};

template <typename T>
std::string raw_bytes(const T& value) {
  std::string bytes(sizeof value, '\0');
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// Defines the array `name` and `name`_len. `storage` stands before the array's type.
std::string ml_array(const std::string& name, const std::string& bytes,
                     const std::string& storage = "const");

/// The text of the format that the build chose, or an error if it chose none.
std::string by_ml_component(const ByMlFormat<std::string>& texts);

/// A C header with its notice and its guard.
std::string ml_c_header(const std::string& stem, const std::string& body);

}  // namespace kilonet::compiler

// Blobs as C arrays, in the files of versions 1 and 2 of Infineon's tool.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kilonet/compat/ml_layout.hpp"
#include "schedule/program.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

template <typename T>
using ByMlFormat = std::array<T, detail::kMlFormatCount>;

/// As --format spells them.
inline constexpr ByMlFormat<const char*> kMlFormats = {"float32", "int16x16", "int16x8", "int8x8"};
inline constexpr ByMlFormat<const char*> kMlComponents = {
    "COMPONENT_ML_FLOAT32", "COMPONENT_ML_INT16x16", "COMPONENT_ML_INT16x8", "COMPONENT_ML_INT8x8"};

/// A model in one format. Float is never left out.
struct MlVariant {
  std::optional<Program> program;
  /// Why there is none.
  std::string refusal = {};
};
using MlVariants = ByMlFormat<MlVariant>;

template <typename T>
std::string raw_bytes(const T& value) {
  std::string bytes(sizeof value, '\0');
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// Defines the array `name`. `storage` stands before the array's type.
std::string ml_array(const std::string& name, const std::string& bytes,
                     const std::string& storage = "const");

/// The same, and `name`_len, as version 1 has it.
std::string ml_array_with_length(const std::string& name, const std::string& bytes,
                                 const std::string& storage = "const");

/// The text of the format that the build chose, or an error if it chose none.
std::string by_ml_component(const ByMlFormat<std::string>& texts);

/// Stops a build that chose this format, which was left out.
std::string ml_error(std::size_t format, const MlVariant& variant);

/// A header of version 1, which defines its arrays. `stem` is its path without the ending.
File ml_defining_header(const Path& stem, const std::string& body);

/// What version 2 has for each format. Its source is empty in a build of another format.
struct MlModule {
  std::string declarations;
  std::string definitions;
};
/// `stem`_TYPE.h and `stem`_TYPE.c, for each format. `module_of` gets those that are not left out.
std::vector<File> ml_module_files(const Path& stem, const MlVariants& variants,
                                  const std::function<MlModule(std::size_t format)>& module_of);

}  // namespace kilonet::compiler

// A layer of the library as the header will spell it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/graph.hpp"

namespace kilonet::compiler {

enum class Target { kPortable, kCortexM4, kCortexM0Plus };

/// A member of a layer's constants, as C++: one value, or an array's elements.
struct Field {
  std::string name;
  std::variant<std::string, std::vector<std::string>> value;

  bool operator==(const Field& other) const { return value == other.value; }
};

/// A member of the model's constants. With no fields there is none.
struct Constants {
  std::vector<Field> fields;
  int bytes = 0;
  int alignment = 1;
  /// Without the padding at the end.
  int used_bytes = bytes;

  /// `Type` has their size and their alignment.
  template <typename Type>
  static Constants like(std::vector<Field> fields) {
    return {std::move(fields), sizeof(Type), alignof(Type)};
  }

  /// Appends a member that is `count` values of `value_bytes`.
  Constants& add(Field field, int value_bytes, std::size_t count = 1) {
    fields.push_back(std::move(field));
    used_bytes = detail::divide_up(used_bytes, value_bytes) * value_bytes +
                 value_bytes * static_cast<int>(count);
    alignment = std::max(alignment, value_bytes);
    bytes = detail::divide_up(used_bytes, alignment) * alignment;
    return *this;
  }
};

struct Layer {
  std::string name;  ///< Of the template.
  std::vector<std::string> arguments;
  /// What encloses the type, up to it, as "Batched<2, ".
  std::string wrapper;
  std::string kernel;  ///< The weight layout, for reports.
  Constants constants;
  std::vector<TensorId> inputs;
  /// For the first inputs, how far before them the first output must start if it overlaps them.
  /// Any further output may replace the input of its own index.
  std::vector<int> leads;
  /// The layer is fastest if an overlapping output starts a multiple of this before its input.
  int lead_granule = 1;
  int workspace_bytes = 0;
  std::int64_t macs = 0;

  bool is_same_as(const Layer& other) const {
    return name == other.name && arguments == other.arguments && wrapper == other.wrapper &&
           constants.fields == other.constants.fields;
  }
};

}  // namespace kilonet::compiler

// A layer of the library as the header will spell it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/literal.hpp"

namespace kilonet::compiler {

enum class Target { kPortable, kCortexM4, kCortexM0Plus };

/// A member of a layer's constants.
struct Field {
  std::string name;
  Literal value;
};

/// A member of the model's constants. With no fields there is none.
struct Constants {
  std::vector<Field> fields;
  Image image;

  Constants& add(const std::string& name, Literal value) {
    image.append(value.bytes, value.alignment);
    fields.push_back({name, std::move(value)});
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
           constants.image.bytes() == other.constants.image.bytes();
  }
};

}  // namespace kilonet::compiler

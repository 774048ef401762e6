// A layer of the library as the header will spell it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/cost.hpp"
#include "schedule/literal.hpp"

namespace kilonet::compiler {

/// What a layer may spend to be faster, from the most to the least.
enum class Spending { kFlashAndRam, kRam, kNothing };

struct Tuning {
  Target target;
  Spending spending = Spending::kRam;
};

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

  /// As a member of other constants.
  Literal nested() const;
};

/// How a layer can run on a few rows at a time.
struct Banding {
  enum class Way { kNone, kWindow, kEachRow, kSums } way = Way::kNone;
  int input_rows = 0;
  /// For sums, those of the input.
  int output_rows = 0;
  detail::Slide slide = {};
  int sums_bytes = 0;
};

struct Offer;

struct Layer {
  std::string name;  ///< Of the template.
  std::vector<std::string> arguments;
  /// What encloses the type, up to it and from the inside out, as "Batched<2, ".
  std::vector<std::string> wrappers;
  std::string kernel;  ///< The weight layout, for reports.
  Constants constants;
  std::vector<TensorId> inputs;
  /// For the first inputs, how far before them the first output must start if it overlaps them.
  /// Any further output may replace the input of its own index, unless the layer is offered.
  std::vector<int> leads;
  /// The layer is fastest if an overlapping output starts a multiple of this before its input.
  int lead_granule = 1;
  int workspace_bytes = 0;
  std::int64_t macs = 0;
  Cost cost;
  Banding banding;
  /// If a kernel of the application's may run it.
  std::shared_ptr<const Offer> offer;
};

/// The layer's type, with this text for its arguments.
std::string wrapped(const Layer& layer, const std::string& arguments);

}  // namespace kilonet::compiler

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kilonet::compiler {

enum class ElementType { kFloat32, kInt8, kUint8, kInt32, kInt64 };

std::string_view name_of(ElementType type);
int bytes_of(ElementType type);

using Shape = std::vector<int>;

/// A dimension that the file leaves to shape inference.
inline constexpr int kOpen = -1;

/// The number of elements. Refuses a shape that is negative or too large for a microcontroller.
int size_of(const Shape& shape);

/// As "1x49x10".
std::string to_string(const Shape& shape);

/// `axis` counted from the front; a negative one counts from the back.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);

/// real = scale * (raw - zero_point), with one scale, or one for each index of `axis`.
struct Scaling {
  std::vector<float> scales;
  std::int32_t zero_point = 0;
  int axis = 0;

  bool operator==(const Scaling& other) const {
    return scales == other.scales && zero_point == other.zero_point;
  }
};

struct Tensor {
  std::string name;
  ElementType type = ElementType::kInt8;
  /// Before shape inference: what the file claims, if anything.
  std::optional<Shape> shape;
  Scaling scaling;
  /// The little-endian elements of a constant.
  std::optional<std::string> data;

  const Shape& dims() const { return shape.value(); }
  int size() const { return size_of(dims()); }
  int bytes() const { return size() * bytes_of(type); }
  float scale() const { return scaling.scales.at(0); }
  std::int32_t zero_point() const { return scaling.zero_point; }

  /// The elements of an integer constant.
  std::vector<std::int64_t> integers() const;
  void set_integers(const std::vector<std::int64_t>& values);
};

}  // namespace kilonet::compiler

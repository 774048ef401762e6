#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kilonet::compiler {

using Shape = std::vector<int>;
using Axes = std::vector<int>;

/// A size that a file leaves open.
inline constexpr int kOpen = -1;

/// The number of elements. Refuses a shape that is negative or too large for a microcontroller.
int size_of(const Shape& shape);

/// Sizes or axes from a file. Refuses those that no int holds.
int to_int(std::int64_t value);
std::vector<int> to_ints(const std::vector<std::int64_t>& values);

/// As "1x49x10", with "?" for an open size.
std::string to_string(const Shape& shape);

/// `axis` counted from the front; a negative one counts from the back.
int resolve_axis(std::int64_t axis, int rank);

/// The axes begin <= axis < end.
Axes axes_between(int begin, int end);

/// With sizes of 1 in front, up to `rank`.
Shape with_rank(Shape shape, int rank);

/// Elements from one index of each axis to the next.
std::vector<int> strides_of(const Shape& shape);

/// result[i] = items[order[i]]
template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const Axes& order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const int axis : order) result.push_back(items.at(axis));
  return result;
}

/// The order that undoes `order`.
Axes inverse(const Axes& order);

/// A walk through flat elements: index (i, j, ...) is at start + i * strides[0] + j * strides[1]...
struct Walk {
  Shape shape;
  std::vector<int> strides;
  int start = 0;

  /// Through `source`, of the same rank, whose axes of size 1 repeat to fill `shape`.
  static Walk repeating(const Shape& source, const Shape& shape);

  /// The same walk with the fewest axes, but at least one.
  Walk joined() const;
  bool is_one_run() const;
  std::vector<int> offsets() const;
};

}  // namespace kilonet::compiler

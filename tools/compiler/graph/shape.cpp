#include "graph/shape.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/limits.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

int size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const int dim : shape) {
    size *= std::max(dim, 1);
    if (dim < 0) {
      refuse("the shape {} has a negative size; export the model again", to_string(shape));
    }
    if (size > kMostElements) {
      refuse("the shape {} has more than {} elements; use a smaller model", to_string(shape),
             with_commas(kMostElements));
    }
  }
  return std::count(shape.begin(), shape.end(), 0) != 0 ? 0 : static_cast<int>(size);
}

int to_int(std::int64_t value) {
  constexpr std::int64_t kLimit = 1 << 28;  // A few of them may be added.
  if (value < -kLimit || value > kLimit) refuse("{} is no size; export the model again", value);
  return static_cast<int>(value);
}

std::vector<int> to_ints(const std::vector<std::int64_t>& values) {
  std::vector<int> result(values.size());
  std::transform(values.begin(), values.end(), result.begin(), to_int);
  return result;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int size : shape) {
    text += (text.empty() ? "" : "x") + (size == kOpen ? "?" : std::to_string(size));
  }
  return shape.empty() ? "scalar" : text;
}

int resolve_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    refuse("there is no axis {} in {} dimensions; export the model again", axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes axes_between(int begin, int end) {
  Axes axes(std::max(end - begin, 0));
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

Shape with_rank(Shape shape, int rank) {
  shape.insert(shape.begin(), std::max(rank - static_cast<int>(shape.size()), 0), 1);
  return shape;
}

std::vector<int> strides_of(const Shape& shape) {
  std::vector<int> strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

Axes inverse(const Axes& order) {
  Axes result(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) result.at(order[i]) = static_cast<int>(i);
  return result;
}

Walk Walk::repeating(const Shape& source, const Shape& shape) {
  Walk walk = {shape, strides_of(source)};
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (source[axis] == 1) walk.strides[axis] = 0;
  }
  return walk;
}

Walk Walk::joined() const {
  Walk result = {{}, {}, start};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!result.shape.empty() && result.strides.back() == strides[axis] * shape[axis]) {
      result.shape.back() *= shape[axis];
      result.strides.back() = strides[axis];
    } else {
      result.shape.push_back(shape[axis]);
      result.strides.push_back(strides[axis]);
    }
  }
  return result.shape.empty() ? Walk{{1}, {1}, start} : result;
}

bool Walk::is_one_run() const { return joined().strides == std::vector<int>{1}; }

std::vector<int> Walk::offsets() const {
  std::vector<int> result = {start};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const std::vector<int> outers = std::exchange(result, {});
    result.reserve(outers.size() * shape[axis]);
    for (const int outer : outers) {
      for (int i = 0; i < shape[axis]; ++i) result.push_back(outer + i * strides[axis]);
    }
  }
  return result;
}

}  // namespace kilonet::compiler

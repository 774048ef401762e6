#include "passes/one_step.hpp"

#include "graph/traits.hpp"

namespace kilonet::compiler {
namespace {

std::optional<int> through_reshape(op::Reshape& reshape, const Shape& input, int axis) {
  const std::vector<int> strides = strides_of(reshape.shape);
  for (int found = 0; found < static_cast<int>(strides.size()); ++found) {
    if (reshape.shape[found] == input[axis] && strides[found] == strides_of(input)[axis]) {
      reshape.shape[found] = 1;
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> for_one_step(Operation& operation, const Shape& input, int axis) {
  if (auto* reshape = std::get_if<op::Reshape>(&operation))
    return through_reshape(*reshape, input, axis);
  if (const auto* transpose = std::get_if<op::Transpose>(&operation))
    return inverse(transpose->order)[axis];
  if (works_along(operation, axis, static_cast<int>(input.size()))) return std::nullopt;
  return axis;
}

}  // namespace kilonet::compiler

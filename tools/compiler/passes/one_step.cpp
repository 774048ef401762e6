#include "passes/one_step.hpp"

#include <algorithm>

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

bool keeps_steps_apart(const Operation& operation, int axis, bool is_last) {
  if (const SlidingWindow* window = window_of(operation))
    return !is_last && (axis == 0 || (axis == 1 ? window->rows : window->columns).is_pointwise());
  if (const auto* reduce = std::get_if<op::Reduce>(&operation))
    return std::count(reduce->axes.begin(), reduce->axes.end(), axis) == 0;
  if (const auto* pad = std::get_if<op::Pad>(&operation))
    return pad->before[axis] == 0 && pad->after[axis] == 0;
  if (const auto* gather = std::get_if<op::Gather>(&operation)) return gather->axis != axis;
  if (const auto* concat = std::get_if<op::Concat>(&operation)) return concat->axis != axis;
  return is_one_of<op::Unary, op::Binary>(operation) ||
         (!is_last && is_one_of<op::Dense, op::Softmax, op::LayerNorm, op::ArgMax>(operation));
}

}  // namespace

std::optional<int> for_one_step(Operation& operation, const Shape& input, int axis) {
  if (auto* reshape = std::get_if<op::Reshape>(&operation))
    return through_reshape(*reshape, input, axis);
  if (const auto* transpose = std::get_if<op::Transpose>(&operation))
    return inverse(transpose->order)[axis];
  const bool is_last = axis + 1 == static_cast<int>(input.size());
  return keeps_steps_apart(operation, axis, is_last) ? std::optional(axis) : std::nullopt;
}

}  // namespace kilonet::compiler

#include "graph/operations.hpp"

#include <algorithm>

namespace kilonet::compiler {

void WindowAxis::pad_same(int length) {
  const std::int64_t stride = std::max(slide.stride, 1);
  const std::int64_t span = (std::int64_t{slide.size} - 1) * slide.dilation + 1;
  const std::int64_t last = (detail::divide_up<std::int64_t>(length, stride) - 1) * stride;
  const int total = to_int(std::max<std::int64_t>(last + span - length, 0));
  slide.padding = total / 2;
  padding_after = total - slide.padding;
}

Activation* activation_of(Operation& operation) {
  if (auto* dense = std::get_if<op::Dense>(&operation)) return &dense->activation;
  if (auto* conv = std::get_if<op::Conv>(&operation)) return &conv->activation;
  if (auto* depthwise = std::get_if<op::Depthwise>(&operation)) return &depthwise->activation;
  if (auto* pool = std::get_if<op::Pool>(&operation)) return &pool->activation;
  if (auto* binary = std::get_if<op::Binary>(&operation)) return &binary->activation;
  return nullptr;
}

SlidingWindow* window_of(Operation& operation) {
  if (auto* conv = std::get_if<op::Conv>(&operation)) return &conv->window;
  if (auto* depthwise = std::get_if<op::Depthwise>(&operation)) return &depthwise->window;
  if (auto* pool = std::get_if<op::Pool>(&operation)) return &pool->window;
  return nullptr;
}

bool reads_padding(const SlidingWindow& window, PictureShape in, PictureShape out) {
  return detail::is_padded(window.rows.slide, in.height, out.height) ||
         detail::is_padded(window.columns.slide, in.width, out.width);
}

Walk walk_of(const op::Transpose& transpose, const Shape& shape) {
  return {permuted(shape, transpose.order), permuted(strides_of(shape), transpose.order)};
}

Walk walk_of(const op::Slice& slice, const Shape& shape) {
  Walk walk = {{}, strides_of(shape)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Span& span = slice.spans[axis];
    walk.shape.push_back(span.count);
    walk.start += span.start * walk.strides[axis];
    walk.strides[axis] *= span.count > 1 ? span.step : 0;
  }
  return walk;
}

}  // namespace kilonet::compiler

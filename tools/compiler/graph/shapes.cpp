#include "graph/shapes.hpp"

#include <algorithm>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Keeps every index of a window, in its padding too, within an int.
constexpr std::int64_t kLongestWindow = 1 << 20;

void require(bool suits, const Operands& operands) {
  if (suits) return;
  std::string shapes;
  for (const TensorId id : operands.node.inputs) {
    shapes += (shapes.empty() ? "" : ", ") + to_string(operands.graph.tensors[id].dims());
  }
  refuse("it cannot take inputs of the shapes {}; export the model again", shapes);
}

int to_dim(std::int64_t size) {
  if (size < kOpen || size > INT32_MAX) refuse("{} is no size; export the model again", size);
  return static_cast<int>(size);
}

std::int64_t only_value(const Tensor& tensor) {
  const std::vector<std::int64_t> values = tensor.integers();
  if (values.size() != 1) refuse("only one value is supported in {}", literal(tensor.name));
  return values[0];
}

/// The number of outputs. "Same" padding puts an odd cell after the input.
int slide_over(WindowAxis& axis, bool same, int length) {
  detail::Slide& slide = axis.slide;
  if (slide.size < 1 || slide.stride < 1 || slide.dilation < 1 || slide.stride > kLongestWindow ||
      std::int64_t{slide.size} * slide.dilation > kLongestWindow) {
    refuse("a window of size {}, stride {} and dilation {} is impossible; export the model again",
           slide.size, slide.stride, slide.dilation);
  }
  if (same) {
    const int outputs = detail::divide_up(length, slide.stride);
    const int total = std::max((outputs - 1) * slide.stride + slide.span() - length, 0);
    slide.padding = total / 2;
    axis.padding_after = total - slide.padding;
  }
  const int room = slide.padding + length + axis.padding_after - slide.span();
  if (room < 0) refuse("its window of {} exceeds the input's {}", slide.span(), length);
  return room / slide.stride + 1;
}

Shape slide_over(SlidingWindow& window, const Shape& input, int channels) {
  Shape output = {input[0], slide_over(window.rows, window.same, input[1]),
                  slide_over(window.columns, window.same, input[2]), channels};
  window.same = false;
  return output;
}

void require_bias(const Operands& operands, int channels) {
  require(!operands.has_input(2) || operands.input(2).size() == channels, operands);
}

Shape convolved(SlidingWindow& window, const Operands& operands, int channels) {
  require_bias(operands, channels);
  window.rows.slide.size = operands.input(1).dims()[1];
  window.columns.slide.size = operands.input(1).dims()[2];
  return slide_over(window, operands.input().dims(), channels);
}

Shape shape_of(op::Dense& dense, const Operands& operands) {
  Shape shape = operands.input().dims();
  const Shape& weights = operands.input(1).dims();
  require(weights.size() == 2 && weights[1] > 0 && size_of(shape) % weights[1] == 0, operands);
  require_bias(operands, weights[0]);
  if (!dense.keep_dims) return {size_of(shape) / weights[1], weights[0]};
  require(!shape.empty() && shape.back() == weights[1], operands);
  shape.back() = weights[0];
  return shape;
}

Shape shape_of(op::Conv& conv, const Operands& operands) {
  const Shape& input = operands.input().dims();
  const Shape& weights = operands.input(1).dims();
  require(input.size() == 4 && weights.size() == 4 && weights[3] == input[3], operands);
  return convolved(conv.window, operands, weights[0]);
}

Shape shape_of(op::Depthwise& depthwise, const Operands& operands) {
  const Shape& input = operands.input().dims();
  const Shape& weights = operands.input(1).dims();
  require(input.size() == 4 && weights.size() == 4 && weights[0] == 1 && input[3] > 0 &&
              weights[3] % input[3] == 0,
          operands);
  return convolved(depthwise.window, operands, weights[3]);
}

Shape shape_of(op::Pool& pool, const Operands& operands) {
  const Shape& input = operands.input().dims();
  require(input.size() == 4, operands);
  return slide_over(pool.window, input, input[3]);
}

Shape shape_of(op::Mean& mean, const Operands& operands) {
  const std::vector<bool> reduced = reduced_axes(operands);
  Shape shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis]) shape.push_back(operands.input().dims()[axis]);
    if (reduced[axis] && mean.keep_dims) shape.push_back(1);
  }
  return shape;
}

Shape shape_of(op::Binary& /*binary*/, const Operands& operands) {
  Shape shape = operands.input(0).dims();
  Shape other = operands.input(1).dims();
  if (shape.size() < other.size()) std::swap(shape, other);
  other.insert(other.begin(), shape.size() - other.size(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] == other[axis] || shape[axis] == 1 || other[axis] == 1, operands);
    if (shape[axis] == 1) shape[axis] = other[axis];
  }
  return shape;
}

Shape shape_of(op::Unary& /*unary*/, const Operands& operands) { return operands.input().dims(); }

Shape shape_of(op::Softmax& /*softmax*/, const Operands& operands) {
  require(!operands.input().dims().empty(), operands);
  return operands.input().dims();
}

Shape shape_of(op::Pad& /*pad*/, const Operands& operands) {
  Shape shape = operands.input().dims();
  const std::vector<std::int64_t> paddings = operands.input(1).integers();
  require(paddings.size() == 2 * shape.size(), operands);
  require(!operands.has_input(2) || operands.input(2).size() == 1, operands);
  for (std::size_t i = 0; i < paddings.size(); ++i) {
    if (paddings[i] < 0 || paddings[i] > kLongestWindow) {
      refuse("a padding of {} is not supported; pad by 0 to {}", paddings[i], kLongestWindow);
    }
    shape[i / 2] += static_cast<int>(paddings[i]);
  }
  return shape;
}

Shape shape_of(op::Reshape& /*reshape*/, const Operands& operands) {
  Shape shape;
  for (const std::int64_t size : operands.input(1).integers()) shape.push_back(to_dim(size));
  if (const auto open = std::find(shape.begin(), shape.end(), kOpen); open != shape.end()) {
    *open = 1;
    *open = operands.input().size() / std::max(size_of(shape), 1);
  }
  if (size_of(shape) != operands.input().size()) {
    refuse("{} cannot become {}; export the model with a fixed batch size",
           to_string(operands.input().dims()), to_string(shape));
  }
  return shape;
}

Shape shape_of(op::Squeeze& squeeze, const Operands& operands) {
  const Shape& input = operands.input().dims();
  std::vector<bool> named(input.size(), squeeze.axes.empty());
  for (const int axis : squeeze.axes) {
    named[resolve_axis(axis, input.size())] = true;
    require(input[resolve_axis(axis, input.size())] == 1, operands);
  }
  Shape shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!named[axis] || input[axis] != 1) shape.push_back(input[axis]);
  }
  return shape;
}

Shape shape_of(op::ExpandDims& /*expand*/, const Operands& operands) {
  Shape shape = operands.input().dims();
  const std::size_t axis = resolve_axis(only_value(operands.input(1)), shape.size() + 1);
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  return shape;
}

Shape shape_of(op::ShapeOf& /*shape*/, const Operands& operands) {
  return {static_cast<int>(operands.input().dims().size())};
}

Shape shape_of(op::Slice& slice, const Operands& operands) {
  const auto count = static_cast<int>(sliced(slice, operands).size());
  return slice.to_scalar ? Shape{} : Shape{count};
}

Shape shape_of(op::Join& /*join*/, const Operands& operands) {
  std::int64_t count = 0;
  for (std::size_t i = 0; operands.has_input(i); ++i) count += operands.input(i).size();
  return {to_dim(count)};
}

}  // namespace

Shape infer_shape(const Graph& graph, Node& node) {
  const Operands operands = {graph, node};
  return std::visit([&](auto& operation) { return shape_of(operation, operands); }, node.operation);
}

std::vector<std::int64_t> sliced(const op::Slice& slice, const Operands& operands) {
  require(operands.input().dims().size() == 1, operands);
  const std::vector<std::int64_t> values = operands.input().integers();
  const auto count = static_cast<std::int64_t>(values.size());
  const std::int64_t begin = only_value(operands.input(1));
  if (slice.to_scalar) return {values[resolve_axis(slice.from_start ? 0 : begin, values.size())]};

  const std::int64_t stride = std::clamp(only_value(operands.input(3)), -count - 1, count + 1);
  if (stride == 0) refuse("its stride is 0; export the model again");
  const std::int64_t low = stride > 0 ? 0 : -1;
  const std::int64_t high = low + count;
  const auto place = [&](std::int64_t at) {
    return std::clamp(at < 0 ? at + count : at, low, high);
  };
  const std::int64_t first = slice.from_start ? (stride > 0 ? low : high) : place(begin);
  const std::int64_t end =
      slice.to_end ? (stride > 0 ? high : low) : place(only_value(operands.input(2)));
  std::vector<std::int64_t> taken;
  for (std::int64_t at = first; stride > 0 ? at < end : at > end; at += stride) {
    taken.push_back(values[static_cast<std::size_t>(at)]);
  }
  return taken;
}

std::vector<bool> reduced_axes(const Operands& operands) {
  std::vector<bool> reduced(operands.input().dims().size());
  for (const std::int64_t axis : operands.input(1).integers()) {
    reduced[resolve_axis(axis, reduced.size())] = true;
  }
  return reduced;
}

}  // namespace kilonet::compiler

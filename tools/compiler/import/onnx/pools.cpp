// ONNX's pooling.
#include <algorithm>

#include "import/onnx/windows.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

/// The cells after the padding that ceil_mode's last window covers. That must start before them.
int overhang(const WindowAxis& axis, int length) {
  const detail::Slide& slide = axis.slide;
  const int room = slide.padding + length + axis.padding_after - slide.span();
  const int last = detail::divide_up(std::max(room, 0), slide.stride) * slide.stride;
  return last < slide.padding + length ? last - room : 0;
}

/// Channels-last.
struct Pooling {
  Value x;
  std::vector<WindowAxis> axes;
};

/// Padding that counts is a Pad of its own.
Pooling pooling_of(NodeReader& node, Value x, bool counts_padding) {
  std::vector<WindowAxis> axes = windows_of(node, per_axis(node, "kernel_shape", 0));
  x = move_axis(x, 1, -1);
  const bool rounds_up = node.flag("ceil_mode");
  op::Pad pad = {std::vector<int>(x->rank()), std::vector<int>(x->rank()), 0};
  for (int i = 1; i + 1 < x->rank(); ++i) {
    WindowAxis& axis = axes[i - 1];
    const int extra = rounds_up ? overhang(axis, x.dim(i)) : 0;
    if (counts_padding && extra > 0 && axis.slide.dilation > 1) {
      refuse(
          "runtimes differ on a dilated average with ceil_mode and count_include_pad; drop one of "
          "them");
    }
    if (counts_padding) {
      std::swap(pad.before[i], axis.slide.padding);
      std::swap(pad.after[i], axis.padding_after);
    }
    axis.padding_after += extra;
  }
  return {counts_padding ? node.builder().apply(pad, {x}) : x, axes};
}

/// Gathers the cells of each window on one axis. For padding it repeats a cell, without weight.
Value pool_by_gathering(Reduction kind, Value x, int axis, const WindowAxis& window) {
  const detail::Slide& slide = window.slide;
  const Shape shape = {outputs_of(window, x.dim(axis)), slide.size};
  if (window.is_pointwise()) return x;
  constexpr int kMostCells = 1 << 20;
  if (size_of(shape) > kMostCells)
    refuse("its windows have over {} cells on one axis; use smaller ones", kMostCells);
  Integers cells;
  Floats weights;
  for (int output = 0; output < shape[0]; ++output) {
    const std::size_t first = cells.size();
    for (int tap = 0; tap < slide.size; ++tap) {
      const int cell = slide.origin(output) + tap * slide.dilation;
      if (cell >= 0 && cell < x.dim(axis)) cells.push_back(cell);
    }
    if (cells.size() == first) refuse("a window lies wholly in the padding; pad by less");
    weights.resize(cells.size(),
                   kind == Reduction::kMean ? 1 / static_cast<float>(cells.size() - first) : 1);
    cells.resize(first + slide.size, cells.back());
    weights.resize(cells.size());
  }
  const Value windows = gather(x, axis, x.builder().integers(shape, cells));
  if (kind == Reduction::kMax) return reduce(kind, windows, {axis + 1}, false);
  const Value shares = along(x.builder().floats(shape, weights), windows, {axis, axis + 1});
  return reduce(Reduction::kSum, windows * shares, {axis + 1}, false);
}

/// The library's layer takes two axes without dilation. Other pools go axis by axis.
Value pooled(Reduction kind, const Pooling& pooling) {
  Value x = pooling.x;
  const std::vector<WindowAxis>& axes = pooling.axes;
  if (kind == Reduction::kMax && bytes_of(x->type) == 1) x.builder().produce(x.tensor());
  const auto is_dilated = [](const WindowAxis& axis) { return axis.slide.dilation > 1; };
  if (kind == Reduction::kSum || axes.size() > 2 ||
      std::any_of(axes.begin(), axes.end(), is_dilated)) {
    for (int axis = 1; axis + 1 < x->rank(); ++axis)
      x = pool_by_gathering(kind, x, axis, axes[axis - 1]);
  } else {
    x = x.builder().apply(op::Pool{kind == Reduction::kMean, joined(axes), {}}, {x});
  }
  return move_axis(x, -1, 1);
}

Values read_average(NodeReader& node) {
  return {pooled(Reduction::kMean, pooling_of(node, node.input(), node.flag("count_include_pad")))};
}

Values read_maximum(NodeReader& node) {
  node.has("storage_order");
  return {pooled(Reduction::kMax, pooling_of(node, node.input(), false))};
}

Values read_norm(NodeReader& node) {
  const auto p = static_cast<float>(node.count("p", 2));
  const Value powers = power(map({Function::kAbs}, node.input()), p);
  return {power(pooled(Reduction::kSum, pooling_of(node, powers, false)), 1 / p)};
}

}  // namespace

std::vector<OnnxEntry> onnx_pools() {
  return {{"AveragePool", read_average},
          {"LpPool", read_norm},
          {"MaxPool", read_maximum, "without indices"}};
}

}  // namespace kilonet::compiler

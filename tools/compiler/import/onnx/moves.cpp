// The ONNX operators that move values.
#include <algorithm>

#include "import/onnx/reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// A size of 0 keeps the input's.
Values read_reshape(NodeReader& node) {
  Shape shape = to_ints(node.input(1)->integers());
  const bool keeps = !node.flag("allowzero");
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (keeps && shape[axis] == 0) shape[axis] = node.input().dim(static_cast<int>(axis));
  }
  return {reshape(node.input(), shape)};
}

Values read_flatten(NodeReader& node) {
  const Value x = node.input();
  const int axis = node.axis(1) == x->rank() ? x->rank() : resolve_axis(node.axis(1), x->rank());
  return {reshape(x, {size_of(permuted(x->shape, axes_between(0, axis))), kOpen})};
}

Values read_transpose(NodeReader& node) {
  Axes reversed = axes_between(0, node.input()->rank());
  std::reverse(reversed.begin(), reversed.end());
  return {transpose(node.input(), node.has("perm") ? to_ints(node.integers("perm")) : reversed)};
}

Values read_slice(NodeReader& node) {
  const Value x = node.input();
  const Integers starts = node.integers("starts", 1);
  const Integers ends = node.integers("ends", 2);
  Axes axes = to_ints(node.integers("axes", 3));
  Integers steps = node.integers("", 4);
  if (axes.empty()) axes = axes_between(0, static_cast<int>(starts.size()));
  if (steps.empty()) steps.resize(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    refuse("its starts, ends, axes and steps differ in count; the file is damaged");
  }
  std::vector<Index> indices(x->rank());
  for (std::size_t i = 0; i < starts.size(); ++i) {
    indices[resolve_axis(axes[i], x->rank())].stride = {
        std::max<std::int64_t>(starts[i], -x.dim(axes[i])), ends[i], steps[i]};
  }
  return {subscript(x, indices)};
}

/// Without sizes, the last part may be shorter.
Values read_split(NodeReader& node) {
  Shape sizes = to_ints(node.integers("split", 1));
  const int axis = node.axis(0);
  node.has("num_outputs");
  if (sizes.empty() && node.output_count() > 0) {
    sizes.assign(node.output_count(),
                 detail::divide_up(node.input().dim(axis), node.output_count()));
    sizes.back() = kOpen;
  }
  return split(node.input(), axis, sizes);
}

int padded_source(const std::string& mode, int index, int length) {
  const auto wrapped = [&](int period) { return (index % period + period) % period; };
  if (mode == "edge" || length == 1) return std::clamp(index, 0, length - 1);
  if (mode == "wrap") return wrapped(length);
  if (mode == "reflect") return length - 1 - std::abs(wrapped(2 * length - 2) - (length - 1));
  refuse("its mode {} is unknown; the file is damaged", literal(mode));
}

/// A negative padding crops.
Values read_pad(NodeReader& node) {
  Value x = node.input();
  const std::string mode = node.text("mode", "constant");
  const std::vector<int> cells = to_ints(node.integers("pads", 1));
  const Axes axes =
      node.optional_input(3) ? to_ints(node.input(3)->integers()) : axes_between(0, x->rank());
  if (cells.size() != 2 * axes.size() || x->size() == 0)
    refuse("it needs two paddings for each axis; the file is damaged");
  op::Pad pad = {std::vector<int>(x->rank()), std::vector<int>(x->rank()),
                 node.number("value", 2, 0)};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = resolve_axis(axes[i], x->rank());
    const int before = cells[i];
    const int after = cells[axes.size() + i];
    if (mode == "constant") {
      pad.before[axis] = std::max(before, 0);
      pad.after[axis] = std::max(after, 0);
      x = slice(x, axis, {std::max(-before, 0), std::max(x.dim(axis) + after, 0)});
    } else {
      std::vector<int> sources =
          axes_between(-before, size_of({before + x.dim(axis) + after}) - before);
      for (int& index : sources) index = padded_source(mode, index, std::max(x.dim(axis), 1));
      x = gather(x, axis, sources);
    }
  }
  return {node.builder().apply(pad, {x})};
}

}  // namespace

std::vector<OnnxEntry> onnx_moves() {
  constexpr const char* kFree = "costs nothing";
  return {
      {"Concat", [](NodeReader& n) { return Values{concat(n.inputs(), n.axis(0))}; }},
      {"Expand",
       [](NodeReader& n) { return Values{broadcast(n.input(), to_ints(n.input(1)->integers()))}; }},
      {"Flatten", read_flatten, kFree},
      {"Gather", [](NodeReader& n) { return Values{gather(n.input(), n.axis(0), n.input(1))}; },
       "constant indices"},
      {"Identity", [](NodeReader& n) { return Values{n.input()}; }, kFree},
      {"Pad", read_pad},
      {"Reshape", read_reshape, kFree},
      {"Slice", read_slice},
      {"Split", read_split},
      {"Squeeze",
       [](NodeReader& n) { return Values{squeeze(n.input(), to_ints(n.integers("axes", 1)))}; },
       kFree},
      {"Tile",
       [](NodeReader& n) { return Values{tile(n.input(), to_ints(n.input(1)->integers()))}; }},
      {"Transpose", read_transpose},
      {"Unsqueeze",
       [](NodeReader& n) { return Values{unsqueeze(n.input(), to_ints(n.integers("axes", 1)))}; },
       kFree},
  };
}

}  // namespace kilonet::compiler

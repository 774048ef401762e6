#include "builder/weighted.hpp"

#include <algorithm>

#include "builder/asymmetric_weights.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// The outputs of a transposed convolution that lie a stride apart are an ordinary convolution.
/// Each such phase becomes a set of channels.
struct Phases {
  WindowAxis window;
  /// For each phase and each tap of the window: the kernel's tap, or the kernel's size for none.
  std::vector<int> taps;
  /// The inputs that matter, and the outputs that are wanted of the interleaved phases.
  Stride inputs;
  Stride outputs;

  Phases(TransposedAxis transposed, int size, int length) {
    const auto [stride, dilation, crop, wanted] = transposed;
    if (stride < 1 || dilation < 1 || wanted < 1 || size < 1)
      refuse("its stride, dilation, kernel or output is under 1; export the model again");
    const int gap = stride == 1 ? dilation : 1;
    const int span = size_of({size - 1, dilation}) + 1;
    const int count = stride == 1 ? size : detail::divide_up(span, stride);
    taps.resize(size_of({stride, count}), size);
    for (int tap = 0; tap < size; ++tap) {
      const int at = tap * dilation / gap;
      taps[at % stride * count + count - 1 - at / stride] = tap;
    }

    const auto down = [&](int at) {
      return at / transposed.stride - (at % transposed.stride < 0 ? 1 : 0);
    };
    const int first = down(crop) - (count - 1) * gap;
    const int end = down(crop + wanted - 1) + 1;
    if (first >= length || end < 1) refuse("it crops all of its result; export the model again");
    window = {{count, 1, gap, std::max(-first, 0)}, std::max(end - length, 0)};
    inputs = {std::max(first, 0), end};
    outputs = {crop - down(crop) * stride, crop - down(crop) * stride + wanted};
  }
};

/// The kernel's taps in this order along `axis`, with zeros for an index past them.
Value with_taps(Value kernel, int axis, const std::vector<int>& taps) {
  if (std::count(taps.begin(), taps.end(), kernel.dim(axis)) != 0) {
    const Value zeros = kernel.builder().declare(slice(kernel, axis, {0, 1})->zeros());
    kernel = concat({kernel, zeros}, axis);
  }
  return gather(kernel, axis, taps);
}

}  // namespace

Value apply_weighted(Operation operation, Value x, const Weights& weights) {
  if (weights.values->zero_point() != 0) return apply_asymmetric(operation, x, weights);
  SlidingWindow* const window = window_of(operation);
  if (window != nullptr && x->rank() == 4 && weights.values->rank() == 4 && x.dim(1) == 1 &&
      window->rows.is_pointwise()) {
    *window = {window->columns, {}};
    const Weights turned = {transpose(weights.values, {0, 2, 1, 3}), weights.bias};
    return unsqueeze(apply_weighted(operation, squeeze(x, {1}), turned), {1});
  }
  Values inputs = {x, weights.values};
  if (weights.bias) inputs.push_back(*weights.bias);
  return x.builder().apply(operation, inputs);
}

Value convolve(Value x, const Weights& weights, const SlidingWindow& window,
               Activation activation) {
  const int group = weights.values.dim(-1);
  if (group == 0 || group >= x.dim(-1))
    return apply_weighted(op::Conv{window, activation}, x, weights);
  if (group == 1) {
    return apply_weighted(op::Depthwise{window, activation}, x,
                          {transpose(weights.values, {3, 1, 2, 0}), weights.bias});
  }

  const int groups = x.dim(-1) / group;
  Values parts = split_evenly(x, -1, groups);
  const Values kernels = split_evenly(weights.values, 0, groups);
  for (int i = 0; i < groups; ++i) {
    Weights own = {kernels[i], {}};
    if (weights.bias) own.bias = take(reshape(*weights.bias, {groups, kOpen}), 0, i);
    parts[i] = apply_weighted(op::Conv{window, activation}, parts[i], own);
  }
  return concat(parts, -1);
}

Value convolve_transposed(Value x, const Weights& weights, TransposedAxis rows,
                          TransposedAxis columns, Activation activation) {
  Builder& builder = x.builder();
  const Value stored = weights.values;
  if (x->rank() != 4 || stored->rank() != 4 || stored->size() == 0 || x.dim(3) < stored.dim(3) ||
      stored.dim(0) % (x.dim(3) / stored.dim(3)) != 0) {
    refuse("it cannot take inputs of the shapes {}, {}; export the model again",
           to_string(x->shape), to_string(stored->shape));
  }
  const Phases down(rows, stored.dim(1), x.dim(1));
  const Phases across(columns, stored.dim(2), x.dim(2));
  const int height = down.window.slide.size;
  const int width = across.window.slide.size;
  const int groups = x.dim(3) / stored.dim(3);
  const int each = stored.dim(0) / groups;

  // The new channels count by group, by the phases of both axes, and by the group's own channel.
  const int phases = size_of({rows.stride, columns.stride});
  const std::vector<int> channels = Walk{{groups, phases, each}, {each, 0, 1}}.offsets();
  Scaling scaling = stored->scaling;
  const Value plain = builder.reinterpret(stored, {{}, scaling.zero_point});
  const Value kernel =
      transpose(reshape(with_taps(with_taps(plain, 1, down.taps), 2, across.taps),
                        {groups, each, rows.stride, height, columns.stride, width, stored.dim(3)}),
                {0, 2, 4, 1, 3, 5, 6});
  if (scaling.scales.size() > 1) scaling = gather(stored, 0, channels)->scaling;
  Weights by_phase = {
      builder.reinterpret(reshape(kernel, {kOpen, height, width, stored.dim(3)}), scaling), {}};
  if (weights.bias) by_phase.bias = gather(reshape(*weights.bias, {stored.dim(0)}), 0, channels);

  const Value y = convolve(subscript(x, {{}, {{}, down.inputs}, {{}, across.inputs}}), by_phase,
                           {down.window, across.window}, activation);
  const Value interleaved = transpose(
      reshape(y, {y.dim(0), y.dim(1), y.dim(2), groups, rows.stride, columns.stride, each}),
      {0, 1, 4, 2, 5, 3, 6});
  return subscript(reshape(interleaved, {y.dim(0), y.dim(1) * rows.stride, kOpen, stored.dim(0)}),
                   {{}, {{}, down.outputs}, {{}, across.outputs}});
}

}  // namespace kilonet::compiler

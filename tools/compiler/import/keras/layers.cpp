// The Keras layers with weights or windows, but for the recurrent ones.
#include <algorithm>

#include "builder/einsum.hpp"
#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Reduction = op::Reduce::Kind;

/// `x` is channels-last. Absent strides are `default_strides`.
SlidingWindow window_of(Call& call, Value x, const Shape& sizes, const Shape& default_strides) {
  const auto rank = static_cast<int>(sizes.size());
  const Shape strides = call.has("strides") ? call.sizes("strides", rank, 1) : default_strides;
  const Shape dilations = call.sizes("dilation_rate", rank, 1);
  const std::string padding = call.text("padding", "valid");
  if (x->rank() != rank + 2)
    refuse("its input is {}; check the input's shape", to_string(x->shape));
  SlidingWindow window;
  for (int i = 0; i < rank; ++i) {
    WindowAxis& axis = i == 0 ? window.rows : window.columns;
    axis.slide = {sizes[i], strides[i], dilations[i]};
    if (padding == "same") {
      axis.pad_same(x.dim(1 + i));
    } else if (padding == "causal") {
      axis.slide.padding = to_int((std::int64_t{sizes[i]} - 1) * dilations[i]);
    } else if (padding != "valid") {
      refuse("its padding {} is not supported; use valid, same or causal", literal(padding));
    }
  }
  return window;
}

/// The next weights, as [height, width, inputs, outputs].
template <int Rank>
Value next_kernel(Call& call) {
  return Rank == 1 ? unsqueeze(call.weight(), {1}) : call.weight();
}

/// Refuses a result that contradicts the option `key`.
Value with_channels(Call& call, const char* key, Value y) {
  if (call.integer(key, 0) != y.dim(-1))
    refuse("its {} contradict its weights; the file is damaged", key);
  return y;
}

Values read_dense(Call& call) {
  const Weights weights = call.with_bias(transpose(call.weight(), {1, 0}));
  return {
      activate(call, with_channels(call, "units", apply_weighted(op::Dense{}, call.x(), weights)))};
}

template <int Rank>
Values read_conv(Call& call) {
  const Weights weights = call.with_bias(transpose(next_kernel<Rank>(call), {3, 0, 1, 2}));
  return {activate(
      call, with_channels_last(call, [&](Value x) {
        if (std::int64_t{call.integer("groups", 1)} * weights.values.dim(3) != x.dim(-1)) {
          refuse("its groups contradict its weights or its input; check the input's shape");
        }
        return with_channels(call, "filters", convolve(x, weights, kernel_window(call, x, Rank)));
      }))};
}

/// As in TensorFlow, it is the gradient of the convolution that would give its input.
TransposedAxis transposed_axis_of(Call& call, int length, detail::Slide slide, int extra) {
  const bool same = call.text("padding", "valid") == "same";
  if (!same) call.require("padding", "valid");
  const std::int64_t span = (std::int64_t{slide.size} - 1) * slide.dilation + 1;
  const std::int64_t last = (std::int64_t{length} - 1) * slide.stride;
  std::int64_t tail = same ? slide.stride : std::max<std::int64_t>(span, slide.stride);
  if (extra != kOpen) tail = (same ? span % 2 : span) + extra;
  const std::int64_t crop = same ? std::max<std::int64_t>(span - tail, 0) / 2 : 0;
  return {slide.stride, slide.dilation, to_int(crop), to_int(last + tail)};
}

/// Its kernel is [height, width, outputs, inputs].
template <int Rank>
Values read_transposed(Call& call) {
  const Value kernel = next_kernel<Rank>(call);
  const Weights weights = call.with_bias(transpose(kernel, {2, 0, 1, 3}));
  call.require("groups", 1);
  const Shape sizes = call.sizes("kernel_size", Rank, 1);
  const Shape strides = call.sizes("strides", Rank, 1);
  const Shape dilations = call.sizes("dilation_rate", Rank, 1);
  const Shape extras = call.sizes("output_padding", Rank, kOpen);
  const auto work = [&](Value x) {
    std::vector<TransposedAxis> transposed_axes(2);
    for (int i = 0; i < Rank; ++i) {
      if (sizes[i] != kernel.dim(i) || x.dim(-1) != kernel.dim(3))
        refuse("its options or its input contradict its weights; check the input's shape");
      transposed_axes[i] =
          transposed_axis_of(call, x.dim(1 + i), {sizes[i], strides[i], dilations[i]}, extras[i]);
    }
    const Value y = convolve_transposed(Rank == 1 ? unsqueeze(x, {2}) : x, weights,
                                        transposed_axes[0], transposed_axes[1]);
    return with_channels(call, "filters", Rank == 1 ? squeeze(y, {2}) : y);
  };
  return {activate(call, with_channels_last(call, work))};
}

/// Its kernel is [height, width, channels, multiplier].
template <int Rank>
Value convolve_depthwise(Call& call, Value x, Value kernel, std::optional<Value> bias) {
  if (kernel.dim(2) != x.dim(-1) || kernel.dim(3) != call.integer("depth_multiplier", 1) ||
      call.integer("groups", 1) != 1) {
    refuse("its options or its input contradict its weights; check the input's shape");
  }
  const Value values = reshape(kernel, {1, kernel.dim(0), kernel.dim(1), kOpen});
  return apply_weighted(op::Depthwise{kernel_window(call, x, Rank), {}}, x, {values, bias});
}

template <int Rank>
Values read_depthwise(Call& call) {
  const Value kernel = next_kernel<Rank>(call);
  const Weights weights = {kernel, call.bias_for(kernel, {kernel.dim(2) * kernel.dim(3)})};
  return {activate(call, with_channels_last(call, [&](Value x) {
                     return convolve_depthwise<Rank>(call, x, weights.values, weights.bias);
                   }))};
}

template <int Rank>
Values read_separable(Call& call) {
  const Value kernel = next_kernel<Rank>(call);
  const Weights mixing = call.with_bias(transpose(next_kernel<Rank>(call), {3, 0, 1, 2}));
  return {activate(call, with_channels_last(call, [&](Value x) {
                     return with_channels(
                         call, "filters",
                         apply_weighted(op::Conv{}, convolve_depthwise<Rank>(call, x, kernel, {}),
                                        mixing));
                   }))};
}

template <int Rank, bool Average>
Values read_pool(Call& call) {
  const Shape sizes = call.sizes("pool_size", Rank, 2);
  return {with_channels_last(call, [&](Value x) {
    return call.builder().apply(op::Pool{Average, window_of(call, x, sizes, sizes), {}}, {x});
  })};
}

template <int Rank, Reduction Which>
Values read_global_pool(Call& call) {
  const int first = call.text("data_format", "") == "channels_first" ? 2 : 1;
  return {reduce(Which, call.x(), axes_between(first, first + Rank), call.flag("keepdims", false))};
}

/// The shapes of the weights already tell the output's, and the axes of the bias.
Values read_einsum_dense(Call& call) {
  call.find("output_shape");
  const Value y = einsum(call.text("equation", ""), {call.x(), call.weight()});
  return {activate(call, call.has("bias_axes") ? y + call.weight() : y)};
}

Values read_embedding(Call& call) {
  if (call.flag("mask_zero", false))
    refuse("masks are not supported; set mask_zero=False, and train the model with its padding");
  call.find("input_length");
  const Value table = call.weight();
  if (table->shape != Shape{call.integer("input_dim", 0), call.integer("output_dim", 0)})
    refuse("its options contradict its weights; the file is damaged");
  return {gather(table, 0, call.cast_to("int32", call.tensor()))};
}

}  // namespace

SlidingWindow kernel_window(Call& call, Value x, int rank) {
  return window_of(call, x, call.sizes("kernel_size", rank, 1), Shape(rank, 1));
}

KerasEntries keras_layers() {
  return {
      {"AveragePooling1D", read_pool<1, true>},
      {"AveragePooling2D", read_pool<2, true>},
      {"Conv1D", read_conv<1>},
      {"Conv1DTranspose", read_transposed<1>},
      {"Conv2D", read_conv<2>},
      {"Conv2DTranspose", read_transposed<2>},
      {"Dense", read_dense},
      {"DepthwiseConv1D", read_depthwise<1>},
      {"DepthwiseConv2D", read_depthwise<2>},
      {"EinsumDense", read_einsum_dense},
      {"Embedding", read_embedding, "without mask_zero; an index beyond an end gives that end"},
      {"GlobalAveragePooling1D", read_global_pool<1, Reduction::kMean>},
      {"GlobalAveragePooling2D", read_global_pool<2, Reduction::kMean>},
      {"GlobalMaxPooling1D", read_global_pool<1, Reduction::kMax>},
      {"GlobalMaxPooling2D", read_global_pool<2, Reduction::kMax>},
      {"MaxPooling1D", read_pool<1, false>},
      {"MaxPooling2D", read_pool<2, false>},
      {"SeparableConv1D", read_separable<1>},
      {"SeparableConv2D", read_separable<2>},
  };
}

}  // namespace kilonet::compiler

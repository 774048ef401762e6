// The Keras layers with weights or windows, but for the recurrent ones.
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

template <int Rank>
SlidingWindow kernel_window(Call& call, Value x) {
  return window_of(call, x, call.sizes("kernel_size", Rank, 1), Shape(Rank, 1));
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
  const Weights weights = {transpose(call.weight(), {1, 0}), call.weight_if("use_bias")};
  return {activate(call, with_channels(call, "units", weigh(op::Dense{}, call.x(), weights)))};
}

template <int Rank>
Values read_conv(Call& call) {
  const Weights weights = {transpose(next_kernel<Rank>(call), {3, 0, 1, 2}),
                           call.weight_if("use_bias")};
  return {activate(
      call, with_channels_last(call, [&](Value x) {
        if (std::int64_t{call.integer("groups", 1)} * weights.values.dim(3) != x.dim(-1)) {
          refuse("its groups contradict its weights or its input; check the input's shape");
        }
        return with_channels(call, "filters", convolve(x, weights, kernel_window<Rank>(call, x)));
      }))};
}

/// Its kernel is [height, width, channels, multiplier].
template <int Rank>
Value convolve_depthwise(Call& call, Value x, Value kernel, std::optional<Value> bias) {
  if (kernel.dim(2) != x.dim(-1) || kernel.dim(3) != call.integer("depth_multiplier", 1) ||
      call.integer("groups", 1) != 1) {
    refuse("its options or its input contradict its weights; check the input's shape");
  }
  const Value values = reshape(kernel, {1, kernel.dim(0), kernel.dim(1), kOpen});
  return weigh(op::Depthwise{kernel_window<Rank>(call, x), {}}, x, {values, bias});
}

template <int Rank>
Values read_depthwise(Call& call) {
  const Weights weights = {next_kernel<Rank>(call), call.weight_if("use_bias")};
  return {activate(call, with_channels_last(call, [&](Value x) {
                     return convolve_depthwise<Rank>(call, x, weights.values, weights.bias);
                   }))};
}

template <int Rank>
Values read_separable(Call& call) {
  const Value kernel = next_kernel<Rank>(call);
  const Weights mixing = {transpose(next_kernel<Rank>(call), {3, 0, 1, 2}),
                          call.weight_if("use_bias")};
  return {activate(call, with_channels_last(call, [&](Value x) {
                     return with_channels(
                         call, "filters",
                         weigh(op::Conv{}, convolve_depthwise<Rank>(call, x, kernel, {}), mixing));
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

Axes axes_of(Call& call) { return call.has("axis") ? call.integers("axis") : Axes{-1}; }

Values read_batch_normalisation(Call& call) {
  const std::optional<Value> gain = call.weight_if("scale");
  const std::optional<Value> offset = call.weight_if("center");
  const Value mean = call.weight();
  const Value spread = reciprocal(power(call.weight() + call.number("epsilon", 1e-3F), 0.5F));
  const Value factor = gain ? *gain * spread : spread;
  const Value shift = offset ? *offset - mean * factor : -(mean * factor);
  const Value x = call.x();
  return {x * along(factor, x, axes_of(call)) + along(shift, x, axes_of(call))};
}

Values read_layer_normalisation(Call& call) {
  const Axes axes = axes_of(call);
  Value y = normalise(call.x(), axes, call.number("epsilon", 1e-3F));
  if (const std::optional<Value> gain = call.weight_if("scale")) y = y * along(*gain, y, axes);
  if (const std::optional<Value> offset = call.weight_if("center")) y = y + along(*offset, y, axes);
  return {y};
}

/// An adapted layer has weights: the mean, the variance and a count.
Values read_normalisation(Call& call) {
  constexpr float kLeastDeviation = 1e-7F;
  const auto statistic = [&](const char* key) {
    const std::optional<Tensor> given = call.numbers(key);
    return along(given ? call.builder().declare(*given) : call.weight(), call.x(),
                 call.integers("axis"));
  };
  const Value mean = statistic("mean");
  const Value deviation =
      map({Function::kClamp, kLeastDeviation, INFINITY}, power(statistic("variance"), 0.5F));
  if (!call.has("mean")) call.weight();
  return {call.flag("invert", false) ? call.x() * deviation + mean
                                     : (call.x() - mean) * reciprocal(deviation)};
}

Values read_rescaling(Call& call) {
  Value y = call.x();
  if (const std::optional<Tensor> scale = call.numbers("scale"))
    y = y * call.builder().declare(*scale);
  const std::optional<Tensor> offset = call.numbers("offset");
  return {!offset || offset->floats() == Floats{0} ? y : y + call.builder().declare(*offset)};
}

}  // namespace

std::vector<KerasEntry> keras_layers() {
  return {
      {"AveragePooling1D", read_pool<1, true>},
      {"AveragePooling2D", read_pool<2, true>},
      {"BatchNormalization", read_batch_normalisation,
       "folded into a layer beside it where that is exact"},
      {"Conv1D", read_conv<1>},
      {"Conv2D", read_conv<2>},
      {"Dense", read_dense},
      {"DepthwiseConv1D", read_depthwise<1>},
      {"DepthwiseConv2D", read_depthwise<2>},
      {"GlobalAveragePooling1D", read_global_pool<1, Reduction::kMean>},
      {"GlobalAveragePooling2D", read_global_pool<2, Reduction::kMean>},
      {"GlobalMaxPooling1D", read_global_pool<1, Reduction::kMax>},
      {"GlobalMaxPooling2D", read_global_pool<2, Reduction::kMax>},
      {"LayerNormalization", read_layer_normalisation, "without rms_scaling"},
      {"MaxPooling1D", read_pool<1, false>},
      {"MaxPooling2D", read_pool<2, false>},
      {"Normalization", read_normalisation},
      {"Rescaling", read_rescaling},
      {"SeparableConv1D", read_separable<1>},
      {"SeparableConv2D", read_separable<2>},
  };
}

}  // namespace kilonet::compiler

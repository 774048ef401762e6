// The TFLite operators with weights or windows, and the reductions.
#include <cmath>

#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;
using Reduction = op::Reduce::Kind;

/// `size` is height and width.
template <typename Options>
SlidingWindow window_of(const Options& options, Value x, std::pair<int, int> size) {
  if (x->rank() != 4)
    refuse("its input is {}, not a picture; the file is damaged", to_string(x->shape));
  SlidingWindow window = {{{size.first, options.stride_h()}}, {{size.second, options.stride_w()}}};
  if constexpr (!std::is_same_v<Options, tflite::Pool2DOptions>) {
    window.rows.slide.dilation = options.dilation_h();
    window.columns.slide.dilation = options.dilation_w();
  }
  if (options.padding() == tflite::Padding::SAME) {
    window.rows.pad_same(x.dim(1));
    window.columns.pad_same(x.dim(2));
  } else if (options.padding() != tflite::Padding::VALID) {
    refuse("its padding is neither SAME nor VALID; the file is damaged");
  }
  return window;
}

/// FLOAT32, the field's default, means that the file does not say.
void require_usual_sums(Reader reader, tflite::TensorType type) {
  const auto usual = reader.input()->type == ElementType::kInt16 ? tflite::TensorType::INT64
                                                                 : tflite::TensorType::INT32;
  if (type == tflite::TensorType::FLOAT32 || type == usual) return;
  refuse("its quantized_bias_type is not {}; convert the model with the default",
         tflite::EnumNameTensorType(usual));
}

Weights weights_of(Reader reader, int axis) {
  reader.compute();
  return {reader.weights(1, axis), reader.has_input(2) ? reader.bias(2) : std::optional<Value>()};
}

Values read_dense(Reader reader) {
  const Weights weights = weights_of(reader, 0);
  const auto* options = reader.find_options<tflite::FullyConnectedOptions>();
  if (options != nullptr) {
    if (options->weights_format() != 0) {
      refuse("its shuffled weights_format is not supported; convert the model with the default");
    }
    require_usual_sums(reader, options->quantized_bias_type());
  }
  const bool keeps_axes = options != nullptr && options->keep_num_dims();
  const Value x =
      keeps_axes ? reader.input() : reshape(reader.input(), {kOpen, weights.values.dim(1)});
  return {weigh(op::Dense{activation_of(options)}, x, weights)};
}

Values read_conv(Reader reader) {
  const Weights weights = weights_of(reader, 0);
  const auto& options = reader.options<tflite::Conv2DOptions>();
  require_usual_sums(reader, options.quantized_bias_type());
  const Value x = reader.input();
  const Activation activation = activation_of(&options);
  const SlidingWindow window =
      window_of(options, x, {weights.values.dim(1), weights.values.dim(2)});
  return {convolve(x, weights, window, activation)};
}

Values read_depthwise(Reader reader) {
  const Weights weights = weights_of(reader, 3);
  const auto& options = reader.options<tflite::DepthwiseConv2DOptions>();
  const Value x = reader.input();
  const std::int64_t multiplier = options.depth_multiplier();
  if (multiplier != 0 && multiplier * x.dim(3) != weights.values.dim(3)) {
    refuse("its depth_multiplier {} contradicts its weights; export the model again", multiplier);
  }
  const SlidingWindow window =
      window_of(options, x, {weights.values.dim(1), weights.values.dim(2)});
  return {weigh(op::Depthwise{window, activation_of(&options)}, x, weights)};
}

Values read_matmul(Reader reader) {
  const auto* options = reader.find_options<tflite::BatchMatMulOptions>();
  Value a = reader.real_input();
  Value b = reader.weights(1, 0);
  if (options != nullptr && options->adj_x()) a = move_axis(a, -1, -2);
  if (options != nullptr && options->adj_y()) b = move_axis(b, -1, -2);
  return {matmul(a, b)};
}

template <bool Average>
Values read_pool(Reader reader) {
  reader.compute();
  const auto& options = reader.options<tflite::Pool2DOptions>();
  const SlidingWindow window =
      window_of(options, reader.input(), {options.filter_height(), options.filter_width()});
  return {
      reader.builder().apply(op::Pool{Average, window, activation_of(&options)}, {reader.input()})};
}

bool keeps_axes(Reader reader) {
  const auto* options = reader.find_options<tflite::ReducerOptions>();
  return options != nullptr && options->keep_dims();
}

template <Reduction Which>
Values read_reduction(Reader reader) {
  reader.compute();
  const Value x = Which == Reduction::kSum ? reader.real_input() : reader.input();
  return {reduce(Which, x, reader.numbers(1), keeps_axes(reader))};
}

Values read_minimum(Reader reader) {
  return {reduce_min(reader.real_input(), reader.numbers(1), keeps_axes(reader))};
}

Values read_product(Reader reader) {
  return {fold(op::Binary::Kind::kMul, reader.input(), reader.numbers(1), keeps_axes(reader))};
}

Values read_softmax(Reader reader) {
  reader.compute();
  const float beta = reader.options<tflite::SoftmaxOptions>().beta();
  if (!std::isfinite(beta) || beta <= 0) refuse("its beta is {}; make it positive", beta);
  const Value x = reader.input();
  return {x->is_float() ? softmax(x * beta, {-1}) : reader.builder().apply(op::Softmax{beta}, {x})};
}

Values read_log_softmax(Reader reader) { return {log_softmax(reader.real_input(), {-1})}; }

template <typename Options>
Values read_resize(Reader reader) {
  constexpr bool kLinear = std::is_same_v<Options, tflite::ResizeBilinearOptions>;
  const auto* options = reader.find_options<Options>();
  const bool corners = options != nullptr && options->align_corners();
  const float half = options != nullptr && options->half_pixel_centers() ? 0.5F : 0;
  const Shape sizes = reader.numbers(1);
  if (sizes.size() != 2 || size_of(sizes) == 0)
    refuse("it needs a height and a width; the file is damaged");
  Value x = kLinear ? reader.real_input() : reader.input();
  for (const int axis : {2, 1}) {
    const int size = sizes[axis - 1];
    const int less = corners && size > 1 ? 1 : 0;
    const float scale = static_cast<float>(x.dim(axis) - less) / static_cast<float>(size - less);
    Floats positions;
    for (const int index : axes_between(0, size)) {
      const float position = (static_cast<float>(index) + half) * scale;
      positions.push_back(kLinear ? position - half : corners ? std::round(position) : position);
    }
    x = resample(x, axis, positions, kLinear);
  }
  return {x};
}

}  // namespace

std::vector<Entry> tflite_layers() {
  return {
      {Kind::AVERAGE_POOL_2D, read_pool<true>, "float32, int8, int16"},
      {Kind::BATCH_MATMUL, read_matmul, "float32; one operand constant"},
      {Kind::CONV_2D, read_conv, "float32; int8 and int16 with one group"},
      {Kind::DEPTHWISE_CONV_2D, read_depthwise, "float32, int8, int16"},
      {Kind::FULLY_CONNECTED, read_dense, "float32, int8, int16"},
      {Kind::GRU, read_gru, "float32; of .circle files"},
      {Kind::LOG_SOFTMAX, read_log_softmax, "float32"},
      {Kind::MAX_POOL_2D, read_pool<false>, "float32, int8, int16"},
      {Kind::MEAN, read_reduction<Reduction::kMean>, "float32, int8, int16"},
      {Kind::REDUCE_MAX, read_reduction<Reduction::kMax>, "float32, int8, int16"},
      {Kind::REDUCE_MIN, read_minimum, "float32"},
      {Kind::REDUCE_PROD, read_product, "for computing shapes"},
      {Kind::RESIZE_BILINEAR, read_resize<tflite::ResizeBilinearOptions>, "float32"},
      {Kind::RESIZE_NEAREST_NEIGHBOR, read_resize<tflite::ResizeNearestNeighborOptions>,
       "any type"},
      {Kind::SOFTMAX, read_softmax, "float32, int8, int16"},
      {Kind::SUM, read_reduction<Reduction::kSum>, "float32"},
      {Kind::UNIDIRECTIONAL_SEQUENCE_LSTM, read_lstm,
       "float32, int8; four gates, tanh, no projection or peephole"},
  };
}

}  // namespace kilonet::compiler

// The TFLite operators with weights or windows.
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;

bool is_same(tflite::Padding padding) {
  if (padding != tflite::Padding::SAME && padding != tflite::Padding::VALID)
    refuse("its padding is neither SAME nor VALID; the file is damaged");
  return padding == tflite::Padding::SAME;
}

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
  if (is_same(options.padding())) {
    window.rows.pad_same(x.dim(1));
    window.columns.pad_same(x.dim(2));
  }
  return window;
}

/// A 16-bit layer sums in the type of its bias, or without one in `sums`.
Weights weights_of(Reader reader, int axis, tflite::TensorType sums = tflite::TensorType::INT64) {
  reader.compute();
  Weights weights = {reader.weights(1, axis), {}};
  if (reader.has_input(2)) weights.bias = reader.bias(2);
  const bool has_short_sums = weights.bias ? (*weights.bias)->type == ElementType::kInt32
                                           : sums == tflite::TensorType::INT32;
  if (reader.input()->type == ElementType::kInt16 && has_short_sums) {
    Scaling scaling = weights.values->scaling;
    scaling.rounding = Rounding::kShortSums;
    weights.values = reader.builder().reinterpret(weights.values, scaling);
  }
  if (!weights.bias && weights.values->data && weights.values->rank() > axis) {
    const bool is_long = reader.input()->type == ElementType::kInt16 && !has_short_sums;
    weights.bias = trained_bias(weights.values, {weights.values.dim(axis)},
                                is_long ? ElementType::kInt64 : ElementType::kInt32);
  }
  return weights;
}

/// Only in uint8 does a convolution take a zero point from its weights.
Weights kernel_of(Reader reader, int axis, tflite::TensorType sums = tflite::TensorType::INT64) {
  const Weights weights = weights_of(reader, axis, sums);
  if (!weights.values->rounds_as_uint8()) require_symmetric(weights.values.tensor());
  return weights;
}

Values read_dense(Reader reader) {
  const auto* options = reader.find_options<tflite::FullyConnectedOptions>();
  const Weights weights = options == nullptr
                              ? weights_of(reader, 0)
                              : weights_of(reader, 0, options->quantized_bias_type());
  if (options != nullptr && options->weights_format() != 0)
    refuse("its shuffled weights_format is not supported; convert the model with the default");
  if (weights.values->scaling.scales.size() > 1) require_symmetric(weights.values.tensor());
  const bool keeps_axes = options != nullptr && options->keep_num_dims();
  const Value x =
      keeps_axes ? reader.input() : reshape(reader.input(), {kOpen, weights.values.dim(1)});
  if (!weights.values->data && x->is_float()) {
    const Value product = matmul(x, transpose(weights.values, {1, 0}));
    return {activated(weights.bias ? product + *weights.bias : product,
                      options == nullptr ? tflite::FusedActivation::NONE : options->activation())};
  }
  return {apply_weighted(op::Dense{activation_of(options)}, x, weights)};
}

Values read_conv(Reader reader) {
  const auto& options = reader.options<tflite::Conv2DOptions>();
  const Weights weights = kernel_of(reader, 0, options.quantized_bias_type());
  const Value x = reader.input();
  const Activation activation = activation_of(&options);
  const SlidingWindow window =
      window_of(options, x, {weights.values.dim(1), weights.values.dim(2)});
  return {convolve(x, weights, window, activation)};
}

/// It crops what a convolution from the output to the input would pad. If the output's shape is not
/// constant, the one that the file states counts.
Values read_transposed_conv(Reader original) {
  const auto& options = original.options<tflite::TransposeConvOptions>();
  const Shape shape = original.input()->data ? original.numbers(0) : original.output().shape;
  const OperatorReader reader = original.with_inputs({2, 1, 3});
  const Weights weights = kernel_of(reader, 0, options.quantized_bias_type());
  if (shape.size() != 4 || shape[1] < 1 || shape[2] < 1)
    refuse("its output has no fixed height and width; export the model with a fixed shape");
  const auto along = [&](int axis, int stride) {
    WindowAxis window = {{weights.values.dim(axis), stride}};
    if (is_same(options.padding())) window.pad_same(shape[axis]);
    return TransposedAxis{stride, 1, window.slide.padding, shape[axis]};
  };
  return {convolve_transposed(reader.input(), weights, along(1, options.stride_h()),
                              along(2, options.stride_w()), activation_of(&options))};
}

Values read_depthwise(Reader reader) {
  const Weights weights = kernel_of(reader, 3);
  const auto& options = reader.options<tflite::DepthwiseConv2DOptions>();
  const Value x = reader.input();
  const std::int64_t multiplier = options.depth_multiplier();
  if (multiplier != 0 && multiplier * x.dim(3) != weights.values.dim(3)) {
    refuse("its depth_multiplier {} contradicts its weights; export the model again", multiplier);
  }
  const SlidingWindow window =
      window_of(options, x, {weights.values.dim(1), weights.values.dim(2)});
  return {apply_weighted(op::Depthwise{window, activation_of(&options)}, x, weights)};
}

Values read_matmul(Reader reader) {
  const auto* options = reader.find_options<tflite::BatchMatMulOptions>();
  reader.compute(reader.input()->is_float() ? 1 : 2);
  Value a = reader.input();
  Value b = a->is_float() ? reader.weights(1, 0) : reader.input(1);
  if (options != nullptr && options->adj_x()) a = move_axis(a, -1, -2);
  if (options != nullptr && options->adj_y()) b = move_axis(b, -1, -2);
  return {matmul(a, b)};
}

op::Pool pool_of(Reader reader, bool average) {
  const auto& options = reader.options<tflite::Pool2DOptions>();
  return {average,
          window_of(options, reader.input(), {options.filter_height(), options.filter_width()}),
          activation_of(&options)};
}

Values read_max_pool(Reader reader) {
  reader.compute();
  return {reader.builder().apply(pool_of(reader, false), {reader.input()})};
}

/// Ties go away from a raw 0, so uint8 stays as it is.
Values read_average_pool(Reader reader) {
  reader.compute();
  if (reader.stored_input()->type != reader.stored_output().type)
    refuse("it mixes int8 and uint8; convert the model again");
  return {reader.builder().apply_as(reader.stored_output(), pool_of(reader, true),
                                    {reader.stored_input()})};
}

Values read_l2_pool(Reader reader) {
  op::Pool pool = pool_of(reader, true);
  pool.activation = {};
  const Value mean = reader.builder().apply(pool, {power(reader.real_input(), 2)});
  return {activated(power(mean, 0.5F), reader.options<tflite::Pool2DOptions>().activation())};
}

}  // namespace

std::vector<TfliteEntry> tflite_layers() {
  using namespace scope;
  constexpr const char* kWeighted = "float32, int8, uint8, int16; also int4 weights";
  return {
      {Kind::AVERAGE_POOL_2D, read_average_pool, kScaled},
      {Kind::BATCH_MATMUL, read_matmul, "float32, int8, int16"},
      {Kind::CONV_2D, read_conv, kWeighted},
      {Kind::CUSTOM, read_custom,
       "TFLite_Detection_PostProcess with one class a box; CIRCULAR_BUFFER with cycles_max "
       "1"},
      {Kind::DEPTHWISE_CONV_2D, read_depthwise, kWeighted},
      {Kind::FULLY_CONNECTED, read_dense, kWeighted},
      {Kind::GRU, read_gru, "float32; of .circle files"},
      {Kind::L2_POOL_2D, read_l2_pool, kReal},
      {Kind::MAX_POOL_2D, read_max_pool, kScaled},
      {Kind::RESIZE_BILINEAR, read_resize<tflite::ResizeBilinearOptions>, kScaled},
      {Kind::RESIZE_NEAREST_NEIGHBOR, read_resize<tflite::ResizeNearestNeighborOptions>, kAny},
      {Kind::SVDF, read_svdf, "float32; int8 with a state of 8 or 16 bits"},
      {Kind::TRANSPOSE_CONV, read_transposed_conv, kWeighted},
      {Kind::UNIDIRECTIONAL_SEQUENCE_LSTM, read_lstm,
       "float32, int8, int16; four gates, tanh, no projection or peephole"},
  };
}

}  // namespace kilonet::compiler

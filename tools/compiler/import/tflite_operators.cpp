// The TFLite operators that Kilonet supports, and the meaning of their options.
#include <cmath>
#include <cstdint>

#include "import/import.hpp"
#include "import/tflite_reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Function = op::Unary::Function;
constexpr ElementType kFloat32 = ElementType::kFloat32;
constexpr ElementType kInt8 = ElementType::kInt8;
constexpr ElementType kUint8 = ElementType::kUint8;

template <typename Options>
Activation activation_of(const Options* options) {
  switch (options == nullptr ? tflite::FusedActivation::NONE : options->activation()) {
    case tflite::FusedActivation::NONE:
      return Activation::kNone;
    case tflite::FusedActivation::RELU:
      return Activation::kRelu;
    case tflite::FusedActivation::RELU6:
      return Activation::kRelu6;
    case tflite::FusedActivation::RELU_N1_TO_1:
      return Activation::kReluMinus1To1;
    default:
      refuse("the fused activation {} ({}) is not supported; make it a layer of its own",
             tflite::EnumNameFusedActivation(options->activation()),
             static_cast<int>(options->activation()));
  }
}

template <typename Options>
SlidingWindow window_of(const Options& options) {
  if (options.padding() != tflite::Padding::SAME && options.padding() != tflite::Padding::VALID) {
    refuse("its padding is neither SAME nor VALID; the file is damaged");
  }
  SlidingWindow window;
  window.same = options.padding() == tflite::Padding::SAME;
  window.rows.slide.stride = options.stride_h();
  window.columns.slide.stride = options.stride_w();
  if constexpr (std::is_same_v<Options, tflite::Pool2DOptions>) {
    window.rows.slide.size = options.filter_height();
    window.columns.slide.size = options.filter_width();
  } else {
    window.rows.slide.dilation = options.dilation_h();
    window.columns.slide.dilation = options.dilation_w();
  }
  return window;
}

/// FLOAT32, the field's default, means that the file does not say.
void require_32_bit_sums(tflite::TensorType type) {
  if (type == tflite::TensorType::FLOAT32 || type == tflite::TensorType::INT32) return;
  refuse("its quantized_bias_type is not INT32; convert the model with the default");
}

/// The channels of a picture or of convolution weights, or kOpen if the file does not say.
int stated_channels(const Tensor& tensor) {
  return tensor.shape && tensor.dims().size() == 4 ? tensor.dims()[3] : kOpen;
}

Operation read_dense(OperatorReader& reader) {
  reader.connect(2, 3);
  reader.require_weighted(0);
  const auto* options = reader.find_options<tflite::FullyConnectedOptions>();
  if (options == nullptr) return op::Dense{Activation::kNone, false};
  if (options->weights_format() != 0) {
    refuse("its shuffled weights_format is not supported; convert the model with the default");
  }
  require_32_bit_sums(options->quantized_bias_type());
  return op::Dense{activation_of(options), options->keep_num_dims()};
}

Operation read_conv(OperatorReader& reader) {
  reader.connect(2, 3);
  reader.require_weighted(0);
  const auto& options = reader.options<tflite::Conv2DOptions>();
  require_32_bit_sums(options.quantized_bias_type());
  const int group = stated_channels(reader.input(1));
  if (group > 0 && stated_channels(reader.input()) > group) {
    refuse("grouped convolution is not supported; use one group, or a depthwise layer");
  }
  return op::Conv{window_of(options), activation_of(&options)};
}

Operation read_depthwise(OperatorReader& reader) {
  reader.connect(2, 3);
  reader.require_weighted(3);
  const auto& options = reader.options<tflite::DepthwiseConv2DOptions>();
  const std::int64_t inputs = stated_channels(reader.input());
  if (inputs > 0 && options.depth_multiplier() != 0 &&
      inputs * options.depth_multiplier() != stated_channels(reader.input(1))) {
    refuse("its depth_multiplier {} contradicts its weights; export the model again",
           options.depth_multiplier());
  }
  return op::Depthwise{window_of(options), activation_of(&options)};
}

template <bool Average>
Operation read_pool(OperatorReader& reader) {
  reader.connect(1, 1);
  reader.require_int8(1);
  const auto& options = reader.options<tflite::Pool2DOptions>();
  return op::Pool{Average, window_of(options), activation_of(&options)};
}

Operation read_mean(OperatorReader& reader) {
  reader.connect(2, 2);
  reader.require_int8(1);
  reader.require_known(1);
  const auto* options = reader.find_options<tflite::ReducerOptions>();
  return op::Mean{options != nullptr && options->keep_dims()};
}

template <op::Binary::Function Which, typename Options>
Operation read_binary(OperatorReader& reader) {
  reader.connect(2, 2);
  reader.require_int8(2);
  return op::Binary{Which, activation_of(reader.find_options<Options>())};
}

template <Function Which>
Operation read_unary(OperatorReader& reader) {
  reader.connect(1, 1);
  reader.require_int8(1);
  return op::Unary{Which};
}

Operation read_quantize(OperatorReader& reader) {
  reader.connect(1, 1);
  require_type(reader.input(), {kFloat32, kInt8, kUint8});
  require_type(reader.output(), {kInt8, kUint8});
  return op::Unary{Function::kConvert};
}

Operation read_dequantize(OperatorReader& reader) {
  reader.connect(1, 1);
  require_type(reader.input(), {kInt8, kUint8});
  require_type(reader.output(), {kFloat32});
  return op::Unary{Function::kConvert};
}

Operation read_pad(OperatorReader& reader) {
  reader.connect(2, 3);
  reader.require_int8(1);
  reader.require_known(1);
  if (reader.input_count() > 2) {
    require_type(reader.input(2), {kInt8});
    reader.require_known(2);
  }
  return op::Pad{};
}

Operation read_softmax(OperatorReader& reader) {
  reader.connect(1, 1);
  reader.require_int8(1);
  const float beta = reader.options<tflite::SoftmaxOptions>().beta();
  if (!std::isfinite(beta) || beta <= 0) refuse("its beta is {}; make it positive", beta);
  return op::Softmax{beta};
}

void connect_reshape(OperatorReader& reader, std::size_t least_inputs, std::size_t most_inputs) {
  reader.connect(least_inputs, most_inputs);
  if (reader.input().type != reader.output().type)
    refuse("it changes the type; the file is damaged");
  if (reader.is_known(0)) reader.mark_output_known();
}

Operation read_reshape(OperatorReader& reader) {
  connect_reshape(reader, 1, 2);
  const auto* options = reader.find_options<tflite::ReshapeOptions>();
  if (reader.input_count() == 1) {
    const Shape shape = options == nullptr ? Shape{} : items(options->new_shape());
    reader.set_parameter(shape.empty() ? reader.output().shape.value_or(shape) : shape);
  }
  reader.require_known(1);
  return op::Reshape{};
}

Operation read_squeeze(OperatorReader& reader) {
  connect_reshape(reader, 1, 1);
  const auto* options = reader.find_options<tflite::SqueezeOptions>();
  return op::Squeeze{items(options == nullptr ? nullptr : options->squeeze_dims())};
}

Operation read_expand_dims(OperatorReader& reader) {
  connect_reshape(reader, 2, 2);
  reader.require_known(1);
  return op::ExpandDims{};
}

Operation read_shape(OperatorReader& reader) {
  reader.connect(1, 1);
  require_type(reader.output(), {ElementType::kInt32, ElementType::kInt64});
  reader.mark_output_known();
  return op::ShapeOf{};
}

/// Shape arithmetic: constant integers in, and one scalar or vector of them out.
void connect_shape_arithmetic(OperatorReader& reader, std::size_t least, std::size_t most) {
  reader.connect(least, most);
  const Tensor& output = reader.output();
  bool supported = (output.type == ElementType::kInt32 || output.type == ElementType::kInt64) &&
                   output.shape.value_or(Shape{}).size() <= 1;
  for (std::size_t i = 0; i < reader.input_count(); ++i) supported &= reader.is_known(i);
  if (!supported) refuse("it is supported only for computing shapes; replace the layer");
  reader.mark_output_known();
}

Operation read_strided_slice(OperatorReader& reader) {
  connect_shape_arithmetic(reader, 4, 4);
  const auto& options = reader.options<tflite::StridedSliceOptions>();
  if (options.ellipsis_mask() != 0 || options.new_axis_mask() != 0 || options.offset()) {
    refuse("ellipsis_mask, new_axis_mask and offset are not supported; export with a fixed batch");
  }
  return op::Slice{(options.begin_mask() & 1) != 0, (options.end_mask() & 1) != 0,
                   (options.shrink_axis_mask() & 1) != 0};
}

template <typename Options>
Operation read_join(OperatorReader& reader) {
  connect_shape_arithmetic(reader, 1, SIZE_MAX);
  const auto* options = reader.find_options<Options>();
  if (options != nullptr) resolve_axis(options->axis(), 1);
  if constexpr (std::is_same_v<Options, tflite::ConcatenationOptions>) {
    if (activation_of(options) != Activation::kNone)
      refuse("its fused activation is not supported");
  }
  return op::Join{};
}

struct Entry {
  Kind kind;
  ReadOperator read;
  const char* scope;
};

constexpr const char* kForShapes = "for computing shapes; folded at build time";
constexpr const char* kFree = "any type; costs nothing";

constexpr Entry kOperators[] = {
    {Kind::ADD, read_binary<op::Binary::Function::kAdd, tflite::AddOptions>, "int8, broadcasting"},
    {Kind::AVERAGE_POOL_2D, read_pool<true>, "int8"},
    {Kind::CONCATENATION, read_join<tflite::ConcatenationOptions>, kForShapes},
    {Kind::CONV_2D, read_conv, "int8, one group"},
    {Kind::DEPTHWISE_CONV_2D, read_depthwise, "int8, any multiplier"},
    {Kind::DEQUANTIZE, read_dequantize, "int8 or uint8 to float32"},
    {Kind::EXPAND_DIMS, read_expand_dims, kFree},
    {Kind::FULLY_CONNECTED, read_dense, "int8"},
    {Kind::LOGISTIC, read_unary<Function::kLogistic>, "int8"},
    {Kind::MAX_POOL_2D, read_pool<false>, "int8"},
    {Kind::MEAN, read_mean, "int8, any axes"},
    {Kind::MUL, read_binary<op::Binary::Function::kMul, tflite::MulOptions>, "int8, broadcasting"},
    {Kind::PACK, read_join<tflite::PackOptions>, kForShapes},
    {Kind::PAD, read_pad, "int8, any axes"},
    {Kind::PADV2, read_pad, "int8, any axes"},
    {Kind::QUANTIZE, read_quantize, "float32, int8 or uint8 to int8 or uint8"},
    {Kind::RELU, read_unary<Function::kRelu>, "int8"},
    {Kind::RELU6, read_unary<Function::kRelu6>, "int8"},
    {Kind::RESHAPE, read_reshape, kFree},
    {Kind::SHAPE, read_shape, kForShapes},
    {Kind::SOFTMAX, read_softmax, "int8"},
    {Kind::SQUEEZE, read_squeeze, kFree},
    {Kind::STRIDED_SLICE, read_strided_slice, kForShapes},
    {Kind::TANH, read_unary<Function::kTanh>, "int8"},
};

}  // namespace

ReadOperator find_operator(Kind kind) {
  for (const Entry& entry : kOperators) {
    if (entry.kind == kind) return entry.read;
  }
  return nullptr;
}

std::vector<SupportedOperator> supported_tflite_operators() {
  std::vector<SupportedOperator> operators;
  for (const Entry& entry : kOperators) {
    operators.push_back({tflite::EnumNameOperatorKind(entry.kind), entry.scope});
  }
  return operators;
}

}  // namespace kilonet::compiler

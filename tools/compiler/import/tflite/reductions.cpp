// The TFLite operators whose outputs each depend on whole axes.
#include <cmath>

#include "builder/logic.hpp"
#include "import/tflite/reader.hpp"
#include "import/tflite/sums.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;
using Reader = const OperatorReader&;
using Reduction = op::Reduce::Kind;
using Pair = op::Binary::Kind;

bool keeps_axes(Reader reader) {
  const auto* options = reader.find_options<tflite::ReducerOptions>();
  return options != nullptr && options->keep_dims();
}

template <Reduction Which>
Values read_reduction(Reader reader) {
  if (Which == Reduction::kMean || !reader.input()->is_index()) reader.compute();
  return {reduce(Which, reader.input(), reader.numbers(1), keeps_axes(reader))};
}

Values read_minimum(Reader reader) {
  reader.compute_or_count();
  if (!(reader.input()->scaling == reader.output().scaling))
    refuse("its input and output differ in scale or zero point; quantise the model again");
  return {reduce_min(reader.input(), reader.numbers(1), keeps_axes(reader))};
}

template <Pair Which>
Values read_fold(Reader reader) {
  return {reduce_pairwise(Which, reader.unscaled_input(), reader.numbers(1), keeps_axes(reader))};
}

template <bool Least>
Values read_search(Reader reader) {
  if (!reader.input()->is_index()) {
    require_type(reader.input().tensor(),
                 {ElementType::kFloat32, ElementType::kInt8, ElementType::kInt16});
  }
  return {arg_max(reader.input(), reader.number(1), Least)};
}

Values read_running_sum(Reader reader) {
  const auto* options = reader.find_options<tflite::CumsumOptions>();
  const auto sums = [&](Value x) {
    return running_sum(x, reader.number(1), options != nullptr && options->exclusive(),
                       options != nullptr && options->reverse());
  };
  const Value x = reader.input();
  if (x->is_index() || x->is_float()) return {sums(x)};
  reader.compute_narrow();
  return {finish_sum(sums(in_steps_of(x, x->scale())), x.dim(reader.number(1)), x.tensor(),
                     reader.output())};
}

Values read_softmax(Reader reader) {
  const Value x = reader.input();
  if (x->type == ElementType::kInt8 && reader.output().type == ElementType::kInt16) {
    require_type(x.tensor(), {x->type});
    reader.require_scales(1);
    reader.builder().produce(reader.output());
  } else {
    reader.compute();
  }
  const float beta = reader.options<tflite::SoftmaxOptions>().beta();
  if (!std::isfinite(beta) || beta <= 0) refuse("its beta is {}; make it positive", beta);
  return {x->is_float() ? softmax(x * beta, {-1}) : reader.builder().apply(op::Softmax{beta}, {x})};
}

Values read_log_softmax(Reader reader) {
  reader.compute_narrow();
  const Value x = reader.input();
  return {x->is_float() ? log_softmax(x, {-1}) : reader.builder().apply(op::LogSoftmax{}, {x})};
}

Values read_unit_length(Reader reader) {
  reader.compute_narrow();
  if (!activation_of(reader.find_options<tflite::L2NormOptions>()).is_none())
    refuse("its fused activation is not supported; make it a layer of its own");
  const Value x = reader.input();
  if (!x->is_float()) return {reader.builder().apply(op::L2Norm{}, {x})};
  const Value length = power(reduce(Reduction::kSum, x * x, {-1}, true), 0.5F);
  return {x / map({Function::kClamp, 1e-6F, INFINITY}, length)};
}

}  // namespace

std::vector<TfliteEntry> tflite_reductions() {
  using namespace scope;
  return {
      {Kind::ARG_MAX, read_search<false>, kNumbers},
      {Kind::ARG_MIN, read_search<true>, kNumbers},
      {Kind::CUMSUM, read_running_sum, "float32, int8, int32"},
      {Kind::L2_NORMALIZATION, read_unit_length, kNarrow},
      {Kind::LOG_SOFTMAX, read_log_softmax, kNarrow},
      {Kind::MEAN, read_reduction<Reduction::kMean>, kScaled},
      {Kind::REDUCE_ALL, read_fold<Pair::kMinimum>, kTruths},
      {Kind::REDUCE_ANY, read_fold<Pair::kMaximum>, kTruths},
      {Kind::REDUCE_MAX, read_reduction<Reduction::kMax>, kNumbers},
      {Kind::REDUCE_MIN, read_minimum, kNumbers},
      {Kind::REDUCE_PROD, read_fold<Pair::kMul>, kUnscaled},
      {Kind::SOFTMAX, read_softmax, "float32, int8, uint8, int16; int8 to int16"},
      {Kind::SUM, read_reduction<Reduction::kSum>, kNumbers},
  };
}

}  // namespace kilonet::compiler

#include "import/tflite/reader.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

void require_one_of(const Tensor& tensor, std::initializer_list<ElementType> types) {
  if (std::count(types.begin(), types.end(), tensor.type) != 0) return;
  refuse("{} is not supported for {}; `kilonet ops` lists the types of each operator",
         name_of(tensor.type), literal(tensor.name));
}

}  // namespace

void require_type(const Tensor& tensor, std::initializer_list<ElementType> types) {
  require_one_of(tensor, types);
  if (!tensor.is_float() && (tensor.scaling.scales.size() != 1 || tensor.scale() == 0)) {
    refuse("{} needs one scale above 0; quantise the model again", literal(tensor.name));
  }
}

void require_symmetric(const Tensor& weights) {
  if (weights.zero_point() == 0) return;
  refuse("its weights have the zero point {}; quantise them symmetrically", weights.zero_point());
}

Activation activation_of(tflite::FusedActivation activation) {
  switch (activation) {
    case tflite::FusedActivation::NONE:
      return {};
    case tflite::FusedActivation::RELU:
      return {0, INFINITY};
    case tflite::FusedActivation::RELU6:
      return {0, 6};
    case tflite::FusedActivation::RELU_N1_TO_1:
      return {-1, 1};
    default:
      refuse("the fused activation {} ({}) is not supported; make it a layer of its own",
             tflite::EnumNameFusedActivation(activation), static_cast<int>(activation));
  }
}

Value activated(Value x, tflite::FusedActivation activation) {
  if (activation == tflite::FusedActivation::TANH) return map({Function::kTanh}, x);
  const Activation bounds = activation_of(activation);
  return bounds.is_none() ? x : map({Function::kClamp, bounds.low, bounds.high}, x);
}

OperatorReader::OperatorReader(const tflite::Operator& source, TfliteTensors& tensors,
                               Builder& builder)
    : source_(source),
      tensors_(tensors),
      builder_(builder),
      inputs_(items(source.inputs())),
      outputs_(items(source.outputs())) {}

OperatorReader OperatorReader::with_inputs(const std::vector<std::size_t>& order) const {
  OperatorReader reader = *this;
  reader.inputs_.clear();
  for (const std::size_t index : order)
    reader.inputs_.push_back(has_input(index) ? inputs_[index] : -1);
  return reader;
}

int OperatorReader::input_at(std::size_t index) const {
  if (!has_input(index)) refuse("its input {} is missing; the file is damaged", index);
  return inputs_[index];
}

Values OperatorReader::inputs() const {
  Values values = {input()};
  while (values.size() < inputs_.size()) values.push_back(input(values.size()));
  return values;
}

Tensor OperatorReader::output(std::size_t index) const {
  if (outputs_.empty()) refuse("it has no output; the file is damaged");
  return tensors_.result(outputs_.at(index));
}

Tensor OperatorReader::stored_output() const {
  return output().type == ElementType::kInt8 ? tensors_.stated(outputs_[0]) : output();
}

std::vector<std::uint8_t> OperatorReader::custom_options() const {
  if (source_.large_custom_options_offset() != 0)
    refuse("its options lie outside the flatbuffer; convert the model without buffer offsets");
  return items(source_.custom_options());
}

int OperatorReader::number(std::size_t index) const {
  const std::vector<int> values = numbers(index);
  if (values.size() != 1)
    refuse("{} has {} values; export the model with one", literal(input(index)->name),
           values.size());
  return values[0];
}

void OperatorReader::compute(std::size_t inputs) const {
  require_type(input().tensor(), {ElementType::kFloat32, ElementType::kInt8, ElementType::kInt16});
  for (std::size_t i = 0; i <= inputs; ++i) {
    const Tensor operand = i < inputs ? input(i).tensor() : output();
    require_type(operand, {input()->type});
    if (operand.type == ElementType::kInt16 && operand.zero_point() != 0) {
      refuse("the int16 tensor {} has a zero point; quantise it symmetrically",
             literal(operand.name));
    }
  }
  require_scales(inputs);
  builder_.produce(output());
}

bool OperatorReader::compute_or_count(std::size_t inputs) const {
  if (!input()->is_index()) compute(inputs);
  return input()->is_index();
}

void OperatorReader::require_scales(std::size_t inputs) const {
  for (std::size_t i = 0; i <= inputs; ++i) {
    const Tensor operand = i < inputs ? stored_input(i).tensor() : stored_output();
    if (bytes_of(operand.type) <= 2 && !tensors_.has_scale(i < inputs ? inputs_[i] : outputs_[0]))
      refuse("{} needs one scale above 0; quantise the model again", literal(operand.name));
  }
}

void OperatorReader::compute_narrow(std::size_t inputs) const {
  require_type(input().tensor(), {ElementType::kFloat32, ElementType::kInt8});
  compute(inputs);
}

Value OperatorReader::real_input() const {
  require_type(input().tensor(), {ElementType::kFloat32});
  return input();
}

Value OperatorReader::weights(std::size_t index, int axis) const {
  const Value weights = input()->is_float() ? stored_input(index) : input(index);
  if (input()->is_float()) {
    require_one_of(weights.tensor(), {ElementType::kFloat32, ElementType::kInt8});
    if (weights->is_float()) return weights;
    if (weights->scaling.scales.empty())
      refuse("its int8 weights have no scale; convert the model again");
    return builder_.declare(weights->as_floats(weights->floats()));
  }
  require_one_of(weights.tensor(), {ElementType::kInt8});
  if (weights->rounds_as_uint8() != input()->rounds_as_uint8())
    refuse("it mixes int8 and uint8; convert the model again");
  if (weights->scaling.scales.size() != 1 && weights->scaling.axis != axis) {
    refuse("its weights need one scale, or one for each output channel; quantise the model again");
  }
  return weights;
}

Value OperatorReader::bias(std::size_t index) const {
  if (input()->type == ElementType::kInt16) {
    require_one_of(input(index).tensor(),
                   {ElementType::kInt16, ElementType::kInt32, ElementType::kInt64});
    return builder_.reinterpret(input(index), {});
  }
  require_one_of(input(index).tensor(),
                 {input()->is_float() ? ElementType::kFloat32 : ElementType::kInt32});
  return input(index);
}

Values OperatorReader::custom(const std::string& name) const {
  using Type = ElementType;
  const std::vector<std::uint8_t> options = custom_options();
  op::Custom custom = {name, {options.begin(), options.end()}, {}};
  if (outputs_.empty()) refuse("it has no output; the file is damaged");
  for (const int index : outputs_) custom.results.push_back(tensors_.stated(index));
  for (const Tensor& result : custom.results) {
    require_one_of(result, {Type::kFloat32, Type::kInt8, Type::kUint8, Type::kInt16, Type::kInt32});
    if (result.data)
      refuse("{} is empty or constant; export the model again", literal(result.name));
  }
  Values operands;
  for (std::size_t i = 0; i < std::max<std::size_t>(inputs_.size(), 1); ++i) {
    if (!has_input(i) || input(i)->size() == 0)
      refuse("its input {} is left out or empty, which is not supported; give it a value", i);
    require_one_of(input(i).tensor(),
                   {Type::kFloat32, Type::kInt8, Type::kUint8, Type::kInt16, Type::kInt32});
    operands.push_back(tensors_.with_stated_scaling(inputs_[i]));
  }
  return builder_.apply_all(custom, operands);
}

Value OperatorReader::variable(std::size_t index) const {
  if (has_input(index)) tensors_.make_variable(inputs_[index]);
  return input(index);
}

void OperatorReader::write(const Values& results) const {
  if (results.size() != outputs_.size()) {
    refuse("it has {} outputs, not {}; the file is damaged", outputs_.size(), results.size());
  }
  for (std::size_t i = 0; i < results.size(); ++i) tensors_.write(outputs_[i], results[i]);
}

}  // namespace kilonet::compiler

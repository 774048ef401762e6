#include "import/tflite_reader.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

void require_one_of(const Tensor& tensor, std::initializer_list<ElementType> types) {
  if (std::count(types.begin(), types.end(), tensor.type) != 0) return;
  refuse("{} is not supported for {}; convert the model with full int8 quantisation",
         name_of(tensor.type), literal(tensor.name));
}

}  // namespace

void require_type(const Tensor& tensor, std::initializer_list<ElementType> types) {
  require_one_of(tensor, types);
  if (bytes_of(tensor.type) == 1 && (tensor.scaling.scales.size() != 1 || tensor.scale() == 0)) {
    refuse("{} needs one scale above 0; quantise the model again", literal(tensor.name));
  }
}

void OperatorReader::connect(std::size_t least_inputs, std::size_t most_inputs) {
  constexpr int kAbsent = -1;
  std::vector<int> inputs = items(source_.inputs());
  const std::vector<int> outputs = items(source_.outputs());
  while (!inputs.empty() && inputs.back() == kAbsent) inputs.pop_back();
  if (inputs.size() < least_inputs || inputs.size() > most_inputs || outputs.size() != 1) {
    refuse("it has {} inputs and {} outputs; the file is damaged", inputs.size(), outputs.size());
  }
  for (const int index : inputs) node_.inputs.push_back(tensors_.id_of(index));
  node_.output = tensors_.id_of(outputs[0]);
}

void OperatorReader::set_parameter(const std::vector<int>& values) {
  node_.inputs = {node_.inputs[0], tensors_.add_constant({values.begin(), values.end()})};
}

void OperatorReader::require_int8(std::size_t inputs) const {
  for (std::size_t i = 0; i < inputs; ++i) require_type(input(i), {ElementType::kInt8});
  require_type(output(), {ElementType::kInt8});
}

void OperatorReader::require_weighted(int axis) const {
  require_int8(1);
  const Tensor& weights = input(1);
  require_one_of(weights, {ElementType::kInt8});
  if (input_count() > 2) require_one_of(input(2), {ElementType::kInt32});
  for (std::size_t i = 1; i < input_count(); ++i) require_known(i);
  if (weights.zero_point() != 0) {
    refuse("its weights have the zero point {}; quantise them symmetrically", weights.zero_point());
  }
  if (weights.scaling.scales.size() != 1 && weights.scaling.axis != axis) {
    refuse("its weights need one scale, or one for each output channel; quantise the model again");
  }
}

bool OperatorReader::is_known(std::size_t input) const {
  return this->input(input).data || known_.count(node_.inputs[input]) != 0;
}

void OperatorReader::require_known(std::size_t input) const {
  const Tensor& tensor = this->input(input);
  if (is_known(input) && tensor.type != ElementType::kFloat32) return;
  refuse("it is supported only where {} holds integers that are known before the model runs",
         literal(tensor.name));
}

}  // namespace kilonet::compiler

#include "import/onnx/reader.hpp"

#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename List>
auto first_or(const List& values, typename List::value_type otherwise) {
  return values.empty() ? otherwise : values.front();
}

}  // namespace

std::optional<Value> NodeReader::optional_input(std::size_t index) const {
  if (index >= inputs_.size() || !inputs_[index] || (*inputs_[index])->size() == 0) return {};
  return inputs_[index];
}

Value NodeReader::input(std::size_t index) const {
  if (index >= inputs_.size() || !inputs_[index])
    refuse("its input {} is missing; the file is damaged", index);
  return *inputs_[index];
}

Values NodeReader::inputs() const {
  Values values = {input()};
  while (values.size() < inputs_.size()) values.push_back(input(values.size()));
  return values;
}

bool NodeReader::has(const std::string& name) {
  asked_.insert(name);
  return node_.attributes.count(name) != 0;
}

std::int64_t NodeReader::integer(const std::string& name, std::int64_t otherwise) {
  return first_or(integers(name), otherwise);
}

float NodeReader::number(const std::string& name, float otherwise) {
  return first_or(numbers(name), otherwise);
}

std::string NodeReader::text(const std::string& name, const std::string& otherwise) {
  return first_or(texts(name), otherwise);
}

Integers NodeReader::integers(const std::string& name, std::size_t input_index) {
  return optional_input(input_index) ? input(input_index)->integers() : integers(name);
}

float NodeReader::number(const std::string& name, std::size_t input_index, float otherwise) {
  return optional_input(input_index) ? reshape(input(input_index), {})->floats()[0]
                                     : number(name, otherwise);
}

void NodeReader::require_all_used() const {
  for (const auto& attribute : node_.attributes) {
    if (asked_.count(attribute.first) != 0) continue;
    refuse("its attribute {} is not supported; export the model without it",
           literal(attribute.first));
  }
}

}  // namespace kilonet::compiler

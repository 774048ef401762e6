#include "import/onnx/reader.hpp"

#include <algorithm>

#include "builder/logic.hpp"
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

Values NodeReader::inputs(std::size_t first) const {
  Values values;
  for (std::size_t i = first; i < std::max<std::size_t>(inputs_.size(), 1); ++i)
    values.push_back(input(i));
  return values;
}

Value NodeReader::truth(std::size_t index) const {
  const Value x = input(index);
  if (!x->has_format_of(boolean_format()))
    refuse("its input {} is {}, not boolean; export the model again", index, name_of(x->type));
  const auto wide = import().wide_truths.find(x.id());
  return wide == import().wide_truths.end() ? x : wide->second;
}

Value NodeReader::boolean(Value truth) const {
  const Value result = as_output(truth, boolean_format());
  import().wide_truths.emplace(result.id(), truth);
  return result;
}

Values NodeReader::read_as(const std::string& kind, OnnxArguments inputs) {
  const OnnxNode other = {kind, node_.name, {}, node_.outputs, node_.attributes};
  NodeReader reader(other, std::move(inputs), scope_);
  Values results = onnx_operators().at(kind).read(reader);
  asked_.merge(reader.asked_);
  return results;
}

Values NodeReader::run(const std::string& name, const Values& inputs) {
  const auto graph = list<std::shared_ptr<const OnnxGraph>>(name);
  if (!graph) refuse("its {} is missing; the file is damaged", name);
  return scope_.run(*graph, inputs);
}

bool NodeReader::has(const std::string& name) {
  asked_.insert(name);
  return node_.attributes.count(name) != 0;
}

std::int64_t NodeReader::integer(const std::string& name, std::int64_t otherwise) {
  return first_or(integers(name), otherwise);
}

int NodeReader::count(const std::string& name, std::int64_t otherwise) {
  const int value = to_int(integer(name, otherwise));
  if (value < 1) refuse("its {} is missing or under 1; export the model again", name);
  return value;
}

std::size_t NodeReader::choice(const std::string& name, const std::vector<std::string>& choices) {
  const std::string given = text(name, choices.front());
  const auto found = std::find(choices.begin(), choices.end(), given);
  if (found == choices.end())
    refuse("its {} {} is not supported; use {}", name, literal(given), choices.front());
  return found - choices.begin();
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

Value counting(Builder& builder, int count, int axis, int rank) {
  Shape shape(rank, 1);
  shape.at(axis) = count;
  const Axes steps = axes_between(0, size_of(shape));
  return builder.integers(shape, {steps.begin(), steps.end()});
}

bool is_all(Value x, float value) { return x->data && x->floats() == Floats(x->size(), value); }

}  // namespace kilonet::compiler

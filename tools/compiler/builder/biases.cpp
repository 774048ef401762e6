#include "builder/biases.hpp"

namespace kilonet::compiler {

std::optional<Value> trained_bias(Value weights, const Shape& shape, ElementType sums) {
  Builder& builder = weights.builder();
  if (!builder.is_trained()) return std::nullopt;
  const ElementType type = weights->is_float() ? ElementType::kFloat32 : sums;
  return builder.add_bias(weights, {builder.source().short_name() + "/bias", type, shape, {}, {}});
}

Value with_term(Value sum, Value term, Value gain) {
  if (!sum->data || sum->origin || !term->origin || !term->origin->gains.empty() || !gain->data ||
      sum->size() != term->size() || sum->size() == 0)
    return sum;
  Origin origin = *term->origin;
  origin.gains = gain->floats();
  origin.gains.resize(origin.elements.size(), float{origin.gains.at(0)});
  Tensor tensor = sum.tensor();
  tensor.origin = std::make_shared<Origin>(std::move(origin));
  return sum.builder().declare(std::move(tensor));
}

}  // namespace kilonet::compiler

#include "graph/biases.hpp"

namespace kilonet::compiler {

Tensor as_added_bias(const Tensor& like, int operator_offset) {
  Tensor bias = like.zeros();
  bias.mark_as_stored(bias.name, operator_offset);
  Origin origin = *bias.origin;
  origin.is_added = true;
  bias.origin = std::make_shared<Origin>(std::move(origin));
  return bias;
}

}  // namespace kilonet::compiler

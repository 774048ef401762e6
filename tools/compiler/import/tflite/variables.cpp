#include "import/tflite/variables.hpp"

#include "builder/moves.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// The same raw values, in the shape and scale of `like`.
Value seen_as(Value value, const Tensor& like, const std::string& name) {
  if (value->type != like.type) {
    refuse("the variable {} is both {} and {}; export the model again", literal(name),
           name_of(value->type), name_of(like.type));
  }
  return value.builder().reinterpret(reshape(value, like.shape), like.scaling);
}

}  // namespace

Value Variables::read(const std::string& name, const Tensor& stated, bool changes) {
  Variable& variable = variables_[name];
  if (variable.assigned) return *variable.assigned;
  if (!variable.initial) variable.initial = builder_.declare(stated.zeros());
  if (is_starting_ || !changes) return *variable.initial;
  if (!variable.state) {
    Tensor like = stated;
    if (like.shape.empty()) like.shape = (*variable.initial)->shape;
    variable.state = builder_.add_state(seen_as(*variable.initial, like, name));
  }
  return *variable.state;
}

void Variables::assign(const std::string& name, Value value) {
  Variable& variable = variables_[name];
  if (is_starting_ && (!value->data || variable.state || variable.assigned))
    refuse("the variable {} starts with no constant, or is used before; export the model again",
           literal(name));
  (is_starting_ ? variable.initial : variable.assigned) = value;
}

void Variables::finish() {
  for (const auto& [name, variable] : variables_) {
    if (variable.state && variable.assigned)
      builder_.leave_state(*variable.state,
                           seen_as(*variable.assigned, variable.state->tensor(), name));
  }
}

}  // namespace kilonet::compiler

#include "builder/builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "builder/folding.hpp"
#include "evaluate/evaluate.hpp"
#include "graph/biases.hpp"
#include "graph/inference.hpp"
#include "graph/not_a_number.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// What a budget counts as one value: of a name, and of a constant that is only recognised.
constexpr int kLettersPerValue = 8;
constexpr int kKnownPerValue = 32;

/// Whether the output is all of the input, in its order.
bool keeps_order(const Operands& operands, const Shape& shape) {
  const Operation& operation = operands.node.operation;
  const Tensor& input = operands.input();
  if (size_of(shape) != input.size()) return false;
  if (const auto* transpose = std::get_if<op::Transpose>(&operation)) {
    return walk_of(*transpose, input.shape).is_one_run();
  }
  if (const auto* slice = std::get_if<op::Slice>(&operation)) {
    return walk_of(*slice, input.shape).is_one_run();
  }
  return is_one_of<op::Reshape, op::Concat>(operation) ||
         (is_one_of<op::Pad, op::Reduce>(operation) && input.is_float());
}

bool has_constant_inputs(const Operands& operands) {
  const std::vector<TensorId>& inputs = operands.node.inputs;
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](TensorId id) { return operands.graph.tensors[id].data.has_value(); });
}

std::int64_t listed_values(const Node& node) {
  const auto* gather = std::get_if<op::Gather>(&node.operation);
  return gather == nullptr ? 0 : static_cast<std::int64_t>(gather->indices.size());
}

/// Scales by channel follow their axis through a move.
Scaling scaling_after(const Operation& move, const Tensor& input) {
  Scaling scaling = input.scaling;
  if (scaling.scales.size() < 2) return scaling;
  const int axis = resolve_axis(scaling.axis, input.rank());
  if (static_cast<int>(scaling.scales.size()) != input.shape[axis]) {
    refuse("{} has {} scales for {} channels; quantise the model again", literal(input.name),
           scaling.scales.size(), input.shape[axis]);
  }
  if (const auto* transpose = std::get_if<op::Transpose>(&move)) {
    scaling.axis = inverse(transpose->order)[axis];
  } else if (const auto* slice = std::get_if<op::Slice>(&move)) {
    const auto [start, step, count] = slice->spans[axis];
    scaling.scales = permuted(scaling.scales, Walk{{count}, {step}, start}.offsets());
  } else if (const auto* gather = std::get_if<op::Gather>(&move)) {
    if (gather->axis == axis) scaling.scales = permuted(scaling.scales, gather->indices);
  } else if (const auto* reshape = std::get_if<op::Reshape>(&move)) {
    const std::vector<int> strides = strides_of(reshape->shape);
    for (scaling.axis = 0; scaling.axis < static_cast<int>(strides.size()); ++scaling.axis) {
      if (reshape->shape[scaling.axis] == input.shape[axis] &&
          strides[scaling.axis] == strides_of(input.shape)[axis])
        return scaling;
    }
    refuse("the channels of {}, which each have a scale, are mixed; quantise it with one scale",
           literal(input.name));
  } else {
    refuse(
        "{} has a scale for each channel, which is not supported here; quantise it with one scale",
        literal(input.name));
  }
  return scaling;
}

}  // namespace

Builder::Builder(Graph graph) : graph_(std::move(graph)) {
  graph_.nodes.clear();
  graph_.outputs.clear();
}

void Builder::begin(SourceLayer source, std::vector<SourceLayer> absorbed) {
  if (budget_ != nullptr) budget_->add_layer();
  source_ = std::move(source);
  absorbed_ = std::move(absorbed);
  format_.reset();
}

Value Builder::declare(Tensor tensor) {
  if (tensor.rank() > kHighestRank) refuse("it has over {} dimensions; use fewer", kHighestRank);
  const auto bytes = static_cast<std::size_t>(tensor.bytes());
  if (tensor.data && tensor.data->size() != bytes) {
    refuse("{} has {} bytes of data, but its shape {} needs {}; the file is damaged",
           literal(tensor.name), tensor.data->size(), to_string(tensor.shape), bytes);
  }
  for (const float scale : tensor.scaling.scales) {
    if (!std::isfinite(scale) || scale < 0)
      refuse("the scale of {} is {}; quantise the model again", literal(tensor.name), scale);
  }
  const int values = tensor.data ? tensor.size() : 0;
  if (tensor.data && source_.round) {
    const std::hash<std::string> hash;
    const std::uint64_t key = hash(*tensor.data) + hash(tensor.name);
    for (auto [known, end] = declared_.equal_range(key); known != end; ++known) {
      if (budget_ != nullptr) budget_->add_values(1 + values / kKnownPerValue);
      if (is_same_constant(graph_.tensors[known->second], tensor)) return {*this, known->second};
    }
    declared_.emplace(key, graph_.tensors.size());
  }
  if (budget_ != nullptr) {
    const std::size_t letters = std::max(tensor.name.size(), source_.name.size());
    budget_->add_tensor();
    budget_->add_values(values + static_cast<std::int64_t>(tensor.scaling.scales.size() +
                                                           letters / kLettersPerValue));
  }
  return {*this, graph_.add(std::move(tensor))};
}

Value Builder::floats(const Shape& shape, const Floats& values) {
  Tensor tensor = {source_.name, ElementType::kFloat32, shape, {}, {}};
  tensor.set_floats(values);
  return declare(std::move(tensor));
}

Value Builder::integers(const Shape& shape, const Integers& values) {
  Tensor tensor = {source_.name, ElementType::kInt64, shape, {}, {}};
  tensor.set_integers(values);
  return declare(std::move(tensor));
}

Value Builder::add_bias(Value weights, const Tensor& bias) {
  const std::tuple key(source_.index, operator_offset_,
                       weights->origin ? weights->origin->stored.get() : &weights.tensor());
  const auto known = added_biases_.find(key);
  if (known != added_biases_.end() && known->second->shape == bias.shape) return known->second;
  const Value zeros = declare(as_added_bias(bias, operator_offset_));
  added_biases_.insert_or_assign(key, zeros);
  return zeros;
}

Value Builder::add_input(Tensor tensor) {
  if (tensor.size() == 0) refuse("it is empty; export the model again");
  const Value value = declare(std::move(tensor));
  graph_.inputs.push_back(value.id());
  if (value->type != ElementType::kInt64) return value;
  begin({0, "input", value->name});
  return apply_as({"", ElementType::kInt32, {}, {}, {}}, op::Unary{Function::kIdentity}, {value});
}

void Builder::add_output(Value value, const std::string& name, const std::string& other_name) {
  if (value->size() == 0 ||
      (!value->is_float() && !value->is_index() && value->scaling.scales.size() != 1)) {
    refuse("it is {} {}, which is not supported; remove it from the model", name_of(value->type),
           to_string(value->shape));
  }
  Tensor named = value.tensor();
  named.name = name;
  named.alias = other_name;
  graph_.outputs.push_back(alias(value, std::move(named)).id());
}

Value Builder::add_state(Value initial) {
  Tensor before = initial.tensor();
  before.data.reset();
  const Value value = declare(std::move(before));
  graph_.states.push_back({value.id(), value.id(), initial.id()});
  return value;
}

void Builder::leave_state(Value before, Value after) {
  for (State& state : graph_.states) {
    if (state.before == before.id()) state.after = after.id();
  }
}

Value Builder::apply(const Operation& operation, const Values& inputs) {
  return apply_all(operation, inputs).front();
}

Values Builder::apply_all(const Operation& operation, const Values& inputs) {
  if (budget_ != nullptr) budget_->add_values(static_cast<std::int64_t>(inputs.size()));
  Node node = {source_, absorbed_, operation, {}, {}};
  const bool all_constant =
      std::all_of(inputs.begin(), inputs.end(), [](Value input) { return input->data; });
  const bool is_whole = all_constant || has_weights(operation);
  for (const Value input : inputs)
    node.inputs.push_back((is_whole ? input : in_32_bits(input)).id());
  const Operands operands = {graph_, node};
  const Shape shape = infer_shape(operands);
  if (keeps_order(operands, shape)) return {reshape(inputs.front(), shape)};

  const std::optional<Integers> key = all_constant ? folding_key(node, format_) : std::nullopt;
  if (const auto known = key ? folded_.find(*key) : folded_.end(); known != folded_.end())
    return {{*this, known->second}};
  Values results = add_node(std::move(node), shape);
  if (key && results[0]->data) folded_[*key] = results[0].id();
  return results;
}

/// Or its results as constants.
Values Builder::add_node(Node node, const Shape& shape) {
  const Operands operands = {graph_, node};
  const Operation& operation = node.operation;
  Values results;
  if (const auto* custom = std::get_if<op::Custom>(&operation)) {
    for (const Tensor& result : custom->results) results.push_back(declare(result));
  } else {
    results.push_back(declare(result_of(operands, shape)));
  }
  if (is_one_of<op::Recurrent>(operation)) {
    for (std::size_t i = op::Recurrent::kFirstState; operands.has_input(i); ++i) {
      const Tensor& state = operands.input(i);
      results.push_back(declare({source_.name, state.type, state.shape, state.scaling, {}}));
    }
  }
  for (const Value result : results) node.outputs.push_back(result.id());

  // A loop's first round may start from a constant, and has the same weights as the others.
  const bool learns =
      source_.round && is_weighted(operation) && (is_trained() || graph_.is_trained(node));
  if (size_of(shape) == 0) {
    graph_.tensors[node.output()].data.emplace();
  } else if (!learns && has_constant_inputs(operands) && can_evaluate(operands)) {
    if (budget_ != nullptr) budget_->add_values(folding_work(operands));
    evaluate(node, graph_);
    propagate_nan(operands, graph_.tensors[node.output()]);
  } else {
    if (budget_ != nullptr) budget_->add_values(listed_values(node));
    graph_.nodes.push_back(std::move(node));
  }
  return results;
}

Value Builder::apply_as(const Tensor& like, const Operation& operation, const Values& inputs) {
  std::optional<Tensor> before =
      std::exchange(format_, Tensor{"", like.type, {}, like.scaling, {}});
  const Value result = apply(operation, inputs);
  format_ = std::move(before);
  return result;
}

Value Builder::reinterpret(Value value, const Scaling& scaling) {
  if (value->scaling == scaling) return value;
  Tensor tensor = value.tensor();
  tensor.scaling = scaling;
  return alias(value, std::move(tensor));
}

Graph Builder::finish() {
  verify(graph_);
  return std::move(graph_);
}

Value Builder::reshape(Value value, const Shape& shape) {
  if (value->shape == shape) return value;
  if (const auto origin = origins_.find(value.id()); origin != origins_.end()) {
    return reshape({*this, origin->second}, shape);
  }
  const Integers key = folding_key({{}, {}, op::Reshape{shape}, {value.id()}, {}}, {}).value();
  if (const auto known = folded_.find(key); known != folded_.end()) return {*this, known->second};
  Tensor tensor = value.tensor();
  tensor.scaling = scaling_after(op::Reshape{shape}, tensor);
  tensor.shape = shape;
  const TensorId next = graph_.tensors.size();
  const Value result = alias(value, std::move(tensor));
  if (result.id() == next) origins_[result.id()] = value.id();
  if (result->data) folded_[key] = result.id();
  return result;
}

Value Builder::alias(Value value, Tensor as) {
  const Value result = declare(std::move(as));
  if (!result->data) {
    graph_.nodes.push_back({source_, {}, op::Reshape{result->shape}, {value.id()}, {result.id()}});
  }
  return result;
}

Value Builder::in_32_bits(Value value) {
  if (value->type != ElementType::kInt64 || !value->data) return value;
  const Integers values = value->integers();
  for (const std::int64_t each : values) {
    if (each != static_cast<std::int32_t>(each))
      refuse("it computes with {}, and the device has 32 bits; use smaller numbers", each);
  }
  Tensor narrow = {value->name, ElementType::kInt32, value->shape, {}, {}};
  narrow.set_integers(values);
  return declare(std::move(narrow));
}

Tensor Builder::result_of(const Operands& operands, const Shape& shape) const {
  const Operation& operation = operands.node.operation;
  const Tensor& first = operands.input();
  if (moves_values(operation) || moves_by_index(operation))
    return {source_.name, first.type, shape, scaling_after(operation, first), {}};
  if (is_one_of<op::ArgMax>(operation)) return {source_.name, ElementType::kInt32, shape, {}, {}};
  if (format_) return {source_.name, format_->type, shape, format_->scaling, {}};

  ElementType type = first.type;
  for (std::size_t i = 0; operands.has_input(i); ++i) {
    const Tensor& input = operands.input(i);
    const auto* binary = std::get_if<op::Binary>(&operation);
    const bool counts = input.is_index() && first.is_index() && binary != nullptr &&
                        binary->kind != op::Binary::Kind::kPrelu &&
                        binary->kind != op::Binary::Kind::kPower;
    if (!counts && !(input.is_float() && first.is_float())) {
      refuse("it is not supported for {} values such as {}; export the model in float32",
             name_of((input.is_float() ? first : input).type), literal(input.name));
    }
    if (bytes_of(input.type) > bytes_of(type)) type = input.type;
  }
  return {source_.name, type, shape, {}, {}};
}

}  // namespace kilonet::compiler

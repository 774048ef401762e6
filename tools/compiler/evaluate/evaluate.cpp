#include "evaluate/evaluate.hpp"

#include <algorithm>
#include <utility>

#include "evaluate/floats.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

std::vector<int> gathered(const Tensor& input, const op::Gather& gather) {
  const int run = strides_of(input.shape)[gather.axis];
  std::vector<int> offsets;
  for (int first = 0; first < input.size(); first += run * input.shape[gather.axis]) {
    for (const int index : gather.indices) {
      for (int i = 0; i < run; ++i) offsets.push_back(first + index * run + i);
    }
  }
  return offsets;
}

/// Of a Take or a Put.
op::Gather by_indices(const Operands& operands, int axis) {
  const int length = operands.input().shape[axis];
  op::Gather gather = {axis, {}};
  for (const std::int64_t index : operands.input(1).integers())
    gather.indices.push_back(
        detail::clamp<int>(index < 0 ? index + length : index, {0, length - 1}));
  return gather;
}

/// The input's element for each of the output's, if the node picks them.
std::optional<std::vector<int>> picks_of(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  const Tensor& input = operands.input();
  if (const auto* transpose = std::get_if<op::Transpose>(&operation))
    return walk_of(*transpose, input.shape).offsets();
  if (const auto* slice = std::get_if<op::Slice>(&operation))
    return walk_of(*slice, input.shape).offsets();
  const auto* gather = std::get_if<op::Gather>(&operation);
  if (gather != nullptr) return gathered(input, *gather);
  const auto* take = std::get_if<op::Take>(&operation);
  if (take != nullptr) return gathered(input, by_indices(operands, take->axis));
  return std::nullopt;
}

/// A Put writes where a Take would read.
std::string overwritten(const Operands& operands, const op::Put& put) {
  const std::size_t width = bytes_of(operands.input().type);
  std::string bytes = *operands.input().data;
  std::size_t next = 0;
  for (const int offset : gathered(operands.input(), by_indices(operands, put.axis)))
    bytes.replace(offset * width, width, *operands.input(2).data, next++ * width, width);
  return bytes;
}

void pick(const Tensor& input, const std::vector<int>& offsets, Tensor& output) {
  const std::size_t width = bytes_of(input.type);
  std::string bytes;
  for (const int offset : offsets) bytes.append(*input.data, offset * width, width);
  output.data = std::move(bytes);
  if (input.origin) output.origin = input.origin->picked(offsets);
}

std::string joined(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  const Tensor& input = operands.input();
  const auto* concat = std::get_if<op::Concat>(&operation);
  const std::size_t rows =
      concat == nullptr ? 1 : size_of(permuted(input.shape, axes_between(0, concat->axis)));
  std::string bytes;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; operands.has_input(i); ++i) {
      const std::string& part = *operands.input(i).data;
      bytes.append(part, row * (part.size() / rows), part.size() / rows);
    }
  }
  return bytes;
}

std::int64_t integer_result(op::Binary::Kind kind, std::int64_t a, std::int64_t b) {
  using Kind = op::Binary::Kind;
  std::int64_t result = 0;
  if (kind == Kind::kGreater) return a > b ? 1 : 0;
  if (kind == Kind::kAtLeast) return a >= b ? 1 : 0;
  if (kind == Kind::kEqual) return a == b ? 1 : 0;
  if (kind == Kind::kMask) return b != 0 ? a : 0;
  if (kind == Kind::kMaximum) return std::max(a, b);
  if (kind == Kind::kMinimum) return std::min(a, b);
  if (kind == Kind::kDiv && b != 0 && a != INT64_MIN) return a / b;
  if (kind == Kind::kAdd && !__builtin_add_overflow(a, b, &result)) return result;
  if (kind == Kind::kSub && !__builtin_sub_overflow(a, b, &result)) return result;
  if (kind == Kind::kMul && !__builtin_mul_overflow(a, b, &result)) return result;
  refuse("it has no result for the integers {} and {}; export the model again", a, b);
}

Integers integer_results(const op::Binary& binary, const Operands& operands) {
  const auto repeated = [&](const Tensor& input) {
    return permuted(input.integers(),
                    Walk::repeating(input.shape, operands.output().shape).offsets());
  };
  Integers results = repeated(operands.input(0));
  const Integers b = repeated(operands.input(1));
  const auto [low, high] = binary.activation;
  const Bounds<std::int64_t> bounds = {std::isfinite(low) ? std::llround(low) : INT64_MIN,
                                       std::isfinite(high) ? std::llround(high) : INT64_MAX};
  for (std::size_t i = 0; i < b.size(); ++i)
    results[i] = detail::clamp(integer_result(binary.kind, results[i], b[i]), bounds);
  return results;
}

Integers places_of_extremes(const op::ArgMax& search, const Tensor& input) {
  const Integers values = input.integers();
  Integers places;
  for (auto run = values.begin(); run != values.end(); run += input.shape.back()) {
    const auto end = run + input.shape.back();
    places.push_back((search.least ? std::min_element(run, end) : std::max_element(run, end)) -
                     run);
  }
  return places;
}

/// `by` takes a value of the port, its gain and its offset.
template <typename By>
Floats rescaled(Floats values, const Graph& graph, std::size_t port, By by) {
  const auto own = graph.own_scales.find(port);
  if (own == graph.own_scales.end()) return values;
  const OwnScales& scales = own->second;
  auto value = values.begin();
  for (const int place : scales.places(graph.tensors[port_of(graph, port)].shape)) {
    *value = by(*value, scales.gains[place], scales.offsets[place]);
    ++value;
  }
  return values;
}

}  // namespace

bool can_evaluate(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  if (is_one_of<op::Custom>(operation)) return false;
  return moves_values(operation) || moves_by_index(operation) || operands.output().is_float() ||
         operands.output().is_index();
}

void evaluate(const Node& node, Graph& graph) {
  const Operands operands = {graph, node};
  Tensor& output = graph.tensors[node.output()];
  const bool is_exact = output.is_index() && operands.input().is_index();
  if (const std::optional<std::vector<int>> offsets = picks_of(operands)) {
    pick(operands.input(), *offsets, output);
  } else if (moves_values(node.operation)) {
    output.data = joined(operands);
  } else if (const auto* put = std::get_if<op::Put>(&node.operation)) {
    output.data = overwritten(operands, *put);
  } else if (is_exact && converts(node.operation)) {
    output.set_integers(operands.input().integers());
  } else if (is_exact && is_one_of<op::Binary>(node.operation)) {
    output.set_integers(integer_results(std::get<op::Binary>(node.operation), operands));
  } else if (is_exact && is_one_of<op::ArgMax>(node.operation)) {
    output.set_integers(places_of_extremes(std::get<op::ArgMax>(node.operation), operands.input()));
  } else {
    const std::vector<Floats> results = compute_floats(operands);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      graph.tensors[node.outputs[i]].set_values(results.at(i));
    }
    if (converts(node.operation)) output.origin = operands.input().origin;
  }
}

Evaluator::Evaluator(Graph graph, Compute compute)
    : graph_(std::move(graph)), compute_(std::move(compute)) {
  for (const Node& node : graph_.nodes) {
    if (can_evaluate({graph_, node})) continue;
    refuse("{} is quantised; use the float model", describe(node.source));
  }
  reset();
}

std::vector<Floats> Evaluator::run(const std::vector<Floats>& inputs, const Hook& hook) {
  const auto show = [&](TensorId id) {
    if (!hook) return;
    Floats values = graph_.tensors[id].floats();
    hook(id, values);
    graph_.tensors[id].set_values(values);
  };
  for (std::size_t i = 0; i < states_.size(); ++i)
    graph_.tensors[graph_.states[i].before].data = states_[i];
  for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
    Tensor& input = graph_.tensors[graph_.inputs[i]];
    if (static_cast<int>(inputs.at(i).size()) != input.size()) {
      refuse("input {} takes {} values, not {}", i, input.size(), inputs[i].size());
    }
    const auto from_real = [](float real, float gain, float offset) {
      return (real - offset) / gain;
    };
    input.set_values(rescaled(inputs[i], graph_, i, from_real));
    show(graph_.inputs[i]);
  }
  for (const Node& node : graph_.nodes) {
    compute_(node, graph_);
    for (const TensorId id : node.outputs) show(id);
  }
  for (std::size_t i = 0; i < states_.size(); ++i)
    states_[i] = *graph_.tensors[graph_.states[i].after].data;
  std::vector<Floats> outputs;
  const auto to_real = [](float value, float gain, float offset) { return gain * value + offset; };
  for (const TensorId id : graph_.outputs) {
    const std::size_t port = graph_.inputs.size() + outputs.size();
    outputs.push_back(rescaled(graph_.tensors[id].floats(), graph_, port, to_real));
  }
  return outputs;
}

void Evaluator::reset() {
  states_.clear();
  for (const State& state : graph_.states) states_.push_back(*graph_.tensors[state.initial].data);
}

}  // namespace kilonet::compiler

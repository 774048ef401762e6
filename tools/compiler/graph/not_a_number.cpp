#include "graph/not_a_number.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/matrix.hpp"
#include "graph/traits.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kNanRemedy =
    "check its weights and statistics, such as a variance below 0, and export the model again";

template <typename Test>
bool has_float(const Tensor& tensor, Test test) {
  const Floats values = tensor.data && tensor.is_float() ? tensor.floats() : Floats();
  return std::any_of(values.begin(), values.end(), test);
}

bool has_nan(const Tensor& tensor) {
  return has_float(tensor, [](float value) { return std::isnan(value); });
}

/// A comparison with NaN is false, and so a number.
bool is_comparison(const Operation& operation) {
  return is_one_of<op::Binary>(operation) && traits_of(operation).continuity == Traits::kDecides;
}

/// Whether it may leave a NaN behind in every runtime.
bool only_chooses(const Operation& operation) {
  const auto* binary = std::get_if<op::Binary>(&operation);
  return moves_values(operation) || moves_by_index(operation) || is_comparison(operation) ||
         (binary != nullptr && binary->kind == op::Binary::Kind::kMask);
}

bool has_nan_option(const Operation& operation) {
  if (const auto* unary = std::get_if<op::Unary>(&operation))
    return std::isnan(unary->a) || std::isnan(unary->b);
  if (const auto* pad = std::get_if<op::Pad>(&operation)) return std::isnan(pad->value);
  if (const auto* norm = std::get_if<op::LayerNorm>(&operation)) return std::isnan(norm->epsilon);
  const auto* softmax = std::get_if<op::Softmax>(&operation);
  return softmax != nullptr && std::isnan(softmax->beta);
}

void require_numbers_in(const Operands& operands) {
  if (has_nan_option(operands.node.operation))
    refuse("one of its options is NaN; give it a number, and export the model again");
  if (is_comparison(operands.node.operation)) return;
  for (std::size_t i = 0; operands.has_input(i); ++i) {
    if (!has_nan(operands.input(i))) continue;
    refuse("its constant {} is NaN or computes to NaN, and so would its results be; {}",
           literal(operands.input(i).name), kNanRemedy);
  }
  // Infinity times 0 is NaN, and so is a sum of both infinities.
  for (const WeightMatrix& matrix : matrices_of(operands)) {
    if (has_float(operands.input(matrix.index), [](float value) { return std::isinf(value); }))
      refuse("one of its weights is infinite, which gives NaN; train or export the model again");
  }
}

}  // namespace

void propagate_nan(const Operands& operands, Tensor& result) {
  const Operation& operation = operands.node.operation;
  if (!result.is_float() || only_chooses(operation)) return;
  for (std::size_t i = 0; operands.has_input(i); ++i) {
    const Tensor& input = operands.input(i);
    if (!has_nan(input)) continue;
    Floats values = result.floats();
    if (is_elementwise(operation)) {
      const Floats given =
          permuted(input.floats(), Walk::repeating(input.shape, result.shape).offsets());
      std::transform(given.begin(), given.end(), values.begin(), values.begin(),
                     [](float from, float to) { return std::isnan(from) ? from : to; });
    } else if (!has_nan(result)) {
      values.assign(values.size(), NAN);
    }
    result.set_floats(values);
  }
}

void require_numbers(const Graph& graph) {
  LayerRefusals refusals;
  std::set<int> refused;
  for (const Node& node : graph.nodes) {
    if (refused.count(node.source.index) == 0 && !refusals.attempt(describe(node.source), [&] {
          require_numbers_in({graph, node});
        }))
      refused.insert(node.source.index);
  }
  refusals.throw_if_any();
  for (const TensorId id : graph.outputs) {
    if (has_nan(graph.tensors[id]))
      refuse("output {}: it is always NaN; {}", literal(graph.tensors[id].name), kNanRemedy);
  }
}

}  // namespace kilonet::compiler

#include "builder/folding.hpp"

#include "kilonet/numeric/real.hpp"
#include "support/limits.hpp"

namespace kilonet::compiler {
namespace {

/// Each list follows its length.
class Key {
 public:
  template <typename T>
  void add(const std::vector<T>& list) {
    numbers.push_back(static_cast<std::int64_t>(list.size()));
    for (const T item : list) {
      if constexpr (std::is_same_v<T, float>) {
        numbers.push_back(detail::bits_of(item));
      } else {
        numbers.push_back(static_cast<std::int64_t>(item));
      }
    }
  }

  /// Returns whether it knows the operation.
  bool add_settings(const Operation& operation) {
    if (const auto* reshape = std::get_if<op::Reshape>(&operation)) {
      add(reshape->shape);
    } else if (const auto* transpose = std::get_if<op::Transpose>(&operation)) {
      add(transpose->order);
    } else if (const auto* slice = std::get_if<op::Slice>(&operation)) {
      for (const Span span : slice->spans) add<int>({span.start, span.step, span.count});
    } else if (const auto* gather = std::get_if<op::Gather>(&operation)) {
      add<int>({gather->axis});
      add(gather->indices);
    } else if (const auto* concat = std::get_if<op::Concat>(&operation)) {
      add<int>({concat->axis});
    } else if (const auto* unary = std::get_if<op::Unary>(&operation)) {
      add<Function>({unary->function});
      add<float>({unary->a, unary->b});
    } else if (const auto* binary = std::get_if<op::Binary>(&operation)) {
      add<op::Binary::Kind>({binary->kind});
      add<float>({binary->activation.low, binary->activation.high});
    } else {
      return false;
    }
    return true;
  }

  Integers numbers;
};

/// The terms that each value of the output sums up, where they are more than its inputs hold.
std::int64_t depth_of(const Operands& operands) {
  const Operation& operation = operands.node.operation;
  if (const SlidingWindow* const window = window_of(operation)) {
    const std::int64_t taps = std::int64_t{window->rows.slide.size} * window->columns.slide.size;
    return std::min(taps, kMostElements) *
           (is_one_of<op::Conv>(operation) ? operands.input().shape.back() : 1);
  }
  if (is_one_of<op::Recurrent>(operation))
    return 4 * (operands.input(1).shape.back() + operands.input(3).shape.back());
  return is_one_of<op::Dense, op::MatMul>(operation) ? operands.input().shape.back() : 0;
}

}  // namespace

std::optional<Integers> folding_key(const Node& node, const std::optional<Tensor>& format) {
  Key key;
  key.add<std::size_t>({node.operation.index()});
  key.add(node.inputs);
  if (format && !moves_values(node.operation)) {
    key.add<int>({static_cast<int>(format->type), format->zero_point(), format->is_q() ? 1 : 0});
    key.add(format->scaling.scales);
  }
  if (!key.add_settings(node.operation)) return std::nullopt;
  return key.numbers;
}

std::int64_t folding_work(const Operands& operands) {
  constexpr int kTermsPerValue = 8;
  const Operation& operation = operands.node.operation;
  const std::int64_t results = operands.output().size();
  if (moves_values(operation) || is_one_of<op::Take>(operation)) return results;
  std::int64_t terms = results * depth_of(operands);
  for (std::size_t i = 0; operands.has_input(i); ++i) terms += operands.input(i).size();
  return results + terms / kTermsPerValue;
}

bool is_same_constant(const Tensor& a, const Tensor& b) {
  const bool same_origin =
      a.origin == b.origin || (a.origin && b.origin && a.origin->index == b.origin->index &&
                               a.origin->stored->name == b.origin->stored->name &&
                               a.origin->elements == b.origin->elements);
  return a.name == b.name && a.shape == b.shape && a.has_format_of(b) &&
         a.scaling.axis == b.scaling.axis && a.data == b.data && same_origin;
}

}  // namespace kilonet::compiler

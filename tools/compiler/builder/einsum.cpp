#include "builder/einsum.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "builder/layers.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// A letter's code for each axis. The axes of "..." count up to -1.
using Labels = std::vector<int>;

Labels operator+(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Those of `labels` that are among `others`, or if not `wanted` those that are not.
Labels among(const Labels& labels, const Labels& others, bool wanted = true) {
  Labels result;
  for (const int label : labels) {
    if ((std::count(others.begin(), others.end(), label) != 0) == wanted) result.push_back(label);
  }
  return result;
}

struct Term {
  Value value;
  Labels labels;

  Axes axes_of(const Labels& some) const {
    Axes axes;
    for (const int label : some) {
      axes.push_back(
          static_cast<int>(std::find(labels.begin(), labels.end(), label) - labels.begin()));
    }
    return axes;
  }

  Shape sizes_of(const Labels& some) const { return permuted(value->shape, axes_of(some)); }

  /// With one axis for each group. All its labels are in a group.
  Value grouped(const std::vector<Labels>& groups) const {
    Labels order;
    Shape shape;
    for (const Labels& group : groups) {
      order = order + group;
      shape.push_back(size_of(sizes_of(group)));
    }
    return reshape(transpose(value, axes_of(order)), shape);
  }

  /// With these axes, of size 1 where it lacks one.
  Value spread_over(const Labels& all) const {
    std::vector<Labels> groups;
    for (const int label : all) groups.push_back(among({label}, labels));
    return grouped(groups);
  }

  Term summed_but_for(const Labels& kept) const {
    const Axes axes = axes_of(among(labels, kept, false));
    if (axes.empty()) return *this;
    return {reduce(op::Reduce::Kind::kSum, value, axes, false), among(labels, kept)};
  }
};

/// `unnamed` is the count of axes that "..." stands for.
Labels labels_of(std::string text, int unnamed) {
  Labels labels;
  const std::size_t dots = text.find("...");
  if (dots != std::string::npos) text.erase(dots, 3);
  for (const char letter : text) {
    if ((letter < 'a' || letter > 'z') && (letter < 'A' || letter > 'Z'))
      refuse("its equation is not understood at {}; export the model again", literal(text));
    labels.push_back(letter);
  }
  const Axes more = axes_between(-unnamed, 0);
  if (dots != std::string::npos)
    labels.insert(labels.begin() + static_cast<std::ptrdiff_t>(dots), more.begin(), more.end());
  return labels;
}

Term term_of(const std::string& text, Value operand) {
  const int unnamed = operand->rank() - static_cast<int>(labels_of(text, 0).size());
  Term term = {operand, labels_of(text, std::max(unnamed, 0))};
  if (term.labels.size() != operand->shape.size()) {
    refuse("its equation has {} for an input of the shape {}; export the model again",
           literal(text), to_string(operand->shape));
  }
  return term;
}

/// With each label once, and without the axes of size 1, which repeat.
Term simplified(const Term& term) {
  const std::vector<int> strides = strides_of(term.value->shape);
  Labels labels;
  Walk diagonal;
  for (int axis = 0; axis < term.value->rank(); ++axis) {
    const int label = term.labels[axis];
    if (term.value.dim(axis) == 1) continue;
    const auto earlier = std::find(labels.begin(), labels.end(), label);
    if (earlier != labels.end()) {
      diagonal.strides[earlier - labels.begin()] += strides[axis];
    } else {
      labels.push_back(label);
      diagonal.shape.push_back(term.value.dim(axis));
      diagonal.strides.push_back(strides[axis]);
    }
  }
  const bool is_whole = size_of(diagonal.shape) == term.value->size();
  const Value values =
      is_whole ? term.value : gather(reshape(term.value, {kOpen}), 0, diagonal.offsets());
  return {reshape(values, diagonal.shape), labels};
}

/// The product, summed over all but the labels in `needed`.
Term contracted(Term a, Term b, const Labels& needed) {
  if (a.value->data && !b.value->data) std::swap(a, b);
  a = a.summed_but_for(needed + b.labels);
  b = b.summed_but_for(needed + a.labels);
  const Labels shared = among(a.labels, b.labels);
  const Labels batch = among(shared, needed);
  const Labels summed = among(shared, needed, false);
  const Labels rows = among(a.labels, shared, false);
  const Labels columns = among(b.labels, shared, false);
  if (summed.empty() || a.value->is_index()) {
    const Labels all = a.labels + columns;
    return Term{a.spread_over(all) * b.spread_over(all), all}.summed_but_for(needed);
  }
  const Value product =
      matmul(a.grouped({batch, rows, summed}), b.grouped({batch, summed, columns}));
  return {reshape(product, a.sizes_of(batch + rows) + b.sizes_of(columns)), batch + rows + columns};
}

/// Without an arrow, it is "..." and then the letters that occur once, in order.
Labels result_of(const std::string& equation, const std::vector<Term>& terms) {
  std::map<int, int> uses;
  for (const Term& term : terms) {
    for (const int label : term.labels) ++uses[label];
  }
  Labels result;
  const std::size_t arrow = equation.find("->");
  if (arrow == std::string::npos) {
    for (const auto [label, count] : uses) {
      if (label < 0 || count == 1) result.push_back(label);
    }
    return result;
  }
  result =
      labels_of(equation.substr(arrow + 2), uses.empty() ? 0 : std::max(-uses.begin()->first, 0));
  for (const int label : result) {
    if (uses.erase(label) == 0)
      refuse("the result of its equation {} has an axis too many; export the model again",
             literal(equation));
  }
  return result;
}

std::vector<Term> terms_of(const std::string& equation, const Values& operands) {
  const std::string left = equation.substr(0, equation.find("->"));
  if (static_cast<std::size_t>(std::count(left.begin(), left.end(), ',')) + 1 != operands.size()) {
    refuse("its equation {} is not for {} inputs; export the model again", literal(equation),
           operands.size());
  }
  std::vector<Term> terms;
  std::map<int, int> sizes;
  std::size_t start = 0;
  for (const Value operand : operands) {
    const std::size_t end = left.find(',', start);
    terms.push_back(term_of(left.substr(start, end - start), operand));
    start = end + 1;
    for (int axis = 0; axis < operand->rank(); ++axis) {
      const int size = operand.dim(axis);
      if (size != 1 && sizes.emplace(terms.back().labels[axis], size).first->second != size)
        refuse("its inputs' sizes contradict {}; export the model again", literal(equation));
    }
  }
  return terms;
}

}  // namespace

Value einsum(const std::string& equation, const Values& operands) {
  std::string compact = equation;
  compact.erase(std::remove(compact.begin(), compact.end(), ' '), compact.end());
  std::vector<Term> terms = terms_of(compact, operands);
  const Labels result = result_of(compact, terms);
  std::map<int, std::size_t> last_term;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    terms[i] = simplified(terms[i]);
    for (const int label : terms[i].labels) last_term[label] = i;
  }

  Term product = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) {
    Labels needed = result;
    for (const auto [label, last] : last_term) {
      if (last > i) needed.push_back(label);
    }
    product = contracted(product, terms[i], needed);
  }
  return product.summed_but_for(result).spread_over(result);
}

}  // namespace kilonet::compiler

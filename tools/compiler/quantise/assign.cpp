#include "quantise/assign.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "graph/matrix.hpp"
#include "integers/rescaling.hpp"

namespace kilonet::compiler {
namespace {

bool is_narrow(Numbers numbers) { return numbers < Numbers::kQ16; }

bool needs_16_bits(const Operation& operation, Numbers narrow) {
  const Traits::Precision precision = traits_of(operation).precision;
  return precision == Traits::k16Bits ||
         (precision == Traits::kQ8Bits && narrow == Numbers::kAffine8);
}

/// Whole numbers stay as they are, which counts as float here. What leads to them is not rounded.
bool stays_unquantised(const Operands& operands) {
  return operands.output().is_index() ||
         traits_of(operands.node.operation).precision == Traits::kFloatOnly;
}

bool picks_values(const Operation& operation) {
  return keeps_format(operation) || traits_of(operation).effect == Traits::kSelects;
}

/// Whether a layer that writes `own` can read other integers as they are.
bool can_read(const Operation& operation, Numbers given, Numbers own) {
  if (is_one_of<op::ArgMax>(operation)) return true;
  if (given == Numbers::kFloat || own == Numbers::kFloat || keeps_format(operation)) return false;
  if (const auto* unary = std::get_if<op::Unary>(&operation))
    return suits_convert(unary->function) || (is_narrow(given) && is_narrow(own));
  if (is_one_of<op::Binary>(operation)) return is_q(given) && is_q(own);
  return is_one_of<op::Reduce>(operation) || (is_weighted(operation) && given == Numbers::kQ16);
}

class Assigner {
 public:
  Assigner(const Graph& graph, const Mix& mix) : source_(graph), mix_(mix), result_{graph, {}, {}} {
    result_.graph.nodes.clear();
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) ask_of_inputs(*node);
  }

  /// A port has the model's format, or the wider one of the layer next to it. State has 16 bits at
  /// least.
  Assignment finish() {
    Graph& graph = result_.graph;
    const Numbers base = values_of(mix_.base);
    const auto for_port = [&](Numbers next) {
      return is_narrow(next) ? base : std::max(base, next);
    };
    for (const TensorId id : graph.inputs) stated_[id] = result_.numbers[id] = for_port(asked_[id]);
    for (const State& state : graph.states)
      result_.numbers[state.before] = std::max(Numbers::kQ16, asked_[state.before]);
    for (const Node& node : source_.nodes) add(node);
    for (TensorId& id : graph.outputs) id = converted(id, for_port(stated_[id]), writers_[id]);
    for (State& state : graph.states) {
      state.after = converted(state.after, result_.numbers[state.before], writers_[state.after]);
      state.initial = converted(state.initial, result_.numbers[state.before], {});
    }
    return std::move(result_);
  }

 private:
  bool stays_float(const Node& node) const {
    return stays_unquantised({source_, node}) || truncated_.count(node.output()) != 0;
  }

  bool follows_its_input(const Node& node) const {
    return keeps_format(node.operation) && !moves_by_index(node.operation) && !stays_float(node) &&
           mix_.chosen_for(node) == nullptr;
  }

  Numbers stated_for(const Node& node) const {
    return stays_float(node) ? Numbers::kFloat : values_of(mix_.format_of(node));
  }

  void ask_of_inputs(const Node& node) {
    const bool casts = converts(node.operation) && source_.tensors[node.output()].is_index();
    if (casts || (truncated_.count(node.output()) != 0 && picks_values(node.operation)))
      truncated_.insert(node.inputs.begin(), node.inputs.end());
    for (const TensorId id : node.inputs) {
      const Numbers own = source_.tensors[id].is_index()          ? Numbers::kFloat
                          : follows_its_input(node)               ? asked_[node.output()]
                          : is_one_of<op::ArgMax>(node.operation) ? values_of(mix_.format_of(node))
                                                                  : stated_for(node);
      asked_[id] = std::max(asked_[id], own);
      if (is_one_of<op::Softmax>(node.operation) ||
          (keeps_format(node.operation) && logits_.count(node.output()) != 0))
        logits_.insert(id);
    }
  }

  void add(Node node) {
    Numbers stated = stated_for(node);
    Numbers own = stated;
    if (follows_its_input(node)) {
      stated = own = Numbers::kAffine8;
      for (const TensorId id : node.inputs) {
        if (source_.tensors[id].data) continue;
        own = std::max(own, result_.numbers.at(id));
        stated = std::max(stated, stated_[id]);
      }
    } else if (is_narrow(own) &&
               (needs_16_bits(node.operation, own) || logits_.count(node.output()) != 0)) {
      own = Numbers::kQ16;
    }
    const std::size_t parameters = 2 * matrices_of({source_, node}).size();
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (i == 0 || i > parameters) node.inputs[i] = readable(node, node.inputs[i], own);
    }
    for (const TensorId id : node.outputs) {
      result_.numbers[id] = own;
      stated_[id] = stated;
      writers_[id] = node.source;
    }
    result_.graph.nodes.push_back(node);
    // Softmax writes one format only, and its readers may share another.
    if (is_one_of<op::Softmax>(node.operation) && own != Numbers::kFloat) {
      const TensorId shares = result_.graph.nodes.back().outputs[0] = copy_of(node.output(), own);
      result_.graph.nodes.push_back(
          {node.source, {}, op::Unary{Function::kIdentity}, {shares}, node.outputs});
    }
  }

  TensorId readable(const Node& node, TensorId id, Numbers own) {
    if (source_.tensors[id].is_index()) return id;
    const Numbers given = source_.tensors[id].data ? Numbers::kQ16 : result_.numbers.at(id);
    return converted(id, can_read(node.operation, given, own) ? given : own, node.source);
  }

  TensorId copy_of(TensorId id, Numbers numbers) {
    const TensorId copy = result_.graph.add(source_.tensors[id]);
    result_.numbers[copy] = numbers;
    result_.origins[copy] = id;
    return copy;
  }

  TensorId converted(TensorId id, Numbers numbers, const SourceLayer& source) {
    if (source_.tensors[id].is_index()) return id;
    if (source_.tensors[id].data) return copy_of(id, numbers);
    if (result_.numbers.at(id) == numbers) return id;
    const std::pair key(id, numbers);
    if (conversions_.count(key) == 0) {
      conversions_[key] = copy_of(id, numbers);
      result_.graph.nodes.push_back(
          {source, {}, op::Unary{Function::kIdentity}, {id}, {conversions_[key]}});
    }
    return conversions_[key];
  }

  const Graph& source_;
  const Mix& mix_;
  Assignment result_;
  /// By the formats that the user gave: the widest of a tensor's readers, and that of its writer.
  std::map<TensorId, Numbers> asked_;
  std::map<TensorId, Numbers> stated_;
  std::map<TensorId, SourceLayer> writers_;
  std::set<TensorId> logits_;
  /// What a cast takes toward 0, where a 1 that is a step short would become 0.
  std::set<TensorId> truncated_;
  std::map<std::pair<TensorId, Numbers>, TensorId> conversions_;
};

}  // namespace

Assignment assign_numbers(const Graph& graph, const Mix& mix) {
  return Assigner(graph, mix).finish();
}

}  // namespace kilonet::compiler

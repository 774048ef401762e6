#include "train/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/layer_names.hpp"
#include "graph/matrix.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

bool overlap(const Origin& a, const Origin& b) {
  if (a.stored != b.stored) return false;
  std::vector<bool> used(a.stored->size());
  for (const int element : a.elements) used[element] = true;
  return std::any_of(b.elements.begin(), b.elements.end(), [&](int i) { return bool{used[i]}; });
}

/// An importer gives zeros for the bias that a recurrent layer lacks.
bool is_filled_in(const Tensor& bias) { return !bias.origin && bias.data == bias.zeros().data; }

}  // namespace

TrainedTensor Parameter::entry() const {
  return {static_cast<std::uint32_t>(layer.index), role, static_cast<std::uint32_t>(tensor.size())};
}

Tensor in_training_order(const Operands& operands, std::size_t index) {
  Tensor tensor = operands.input(index);
  for (const WeightMatrix& matrix : matrices_of(operands)) {
    if (matrix.index != index) continue;
    const std::vector<int> order = permuted(
        matrix.places(), Walk{{matrix.depth, matrix.channels}, {1, matrix.depth}}.offsets());
    const std::shared_ptr<const Origin> origin = tensor.origin;
    tensor.set_floats(permuted(tensor.floats(), order));
    tensor.shape = {matrix.depth, matrix.channels};
    if (origin) tensor.origin = origin->picked(order);
  }
  return tensor;
}

Parameters::Parameters(const Graph& head, bool biases_only) {
  std::map<std::pair<int, std::size_t>, std::vector<const Node*>> users;
  for (const Node& node : head.nodes) {
    const bool is_recurrent = is_one_of<op::Recurrent>(node.operation);
    const std::size_t end = is_recurrent ? op::Recurrent::kFirstState : node.inputs.size();
    for (std::size_t input = 1; head.is_trained(node) && input < end; ++input) {
      const bool is_absent = is_recurrent && is_filled_in(head.tensors[node.inputs[input]]);
      if (input % 2 == 0 ? !is_absent : !biases_only)
        users[{node.source.index, input}].push_back(&node);
    }
  }
  for (const auto& [key, nodes] : users) {
    for (const Node* node : nodes)
      concerning(describe(node->source), [&, input = key.second] { add({head, *node}, input); });
  }
  if (all_.empty()) refuse("the chosen layers have no bias; train their weights");
}

void Parameters::add(const Operands& operands, std::size_t input) {
  const Tensor tensor = in_training_order(operands, input);
  const Floats values = tensor.floats();
  if (!std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); }))
    refuse("one of its weights is not finite; export the model again");
  const auto same = std::find_if(all_.begin(), all_.end(), [&](const Parameter& earlier) {
    return tensor.origin && earlier.tensor.origin &&
           overlap(*tensor.origin, *earlier.tensor.origin);
  });
  indices_[{operands.node.output(), input}] = same - all_.begin();
  const SourceLayer& layer = operands.node.source;
  if (same == all_.end()) {
    all_.push_back({layer, static_cast<TensorRole>(input - 1), tensor, value_count()});
  } else if (same->tensor.origin->elements != tensor.origin->elements ||
             same->tensor.data != tensor.data) {
    refuse("it reads the weights of {} in another order or scale; give it weights of its own",
           describe(same->layer));
  } else if (same->layer.index != layer.index) {
    same->sharers.push_back(layer);
  }
}

int Parameters::value_count() const {
  return all_.empty() ? 0 : size_of({all_.back().offset + all_.back().tensor.size()});
}

Floats Parameters::initial_values() const {
  std::string bytes;
  for (const Parameter& parameter : all_) bytes += parameter.tensor.data.value();
  return elements_of<float>(bytes);
}

const Parameter* Parameters::of(const Node& node, std::size_t input) const {
  const auto index = indices_.find({node.output(), input});
  return index == indices_.end() ? nullptr : &all_[index->second];
}

void Parameters::require_own(const Graph& imported, const Graph& head) const {
  std::set<int> learners;
  for (const Node& node : head.nodes) {
    if (!head.is_trained(node)) continue;
    for (const SourceLayer& source : sources_of(node)) learners.insert(source.index);
  }
  for (const Node& node : imported.nodes) {
    for (const TensorId id : node.inputs) {
      const Origin* const read = imported.tensors[id].origin.get();
      if (read == nullptr || learners.count(node.source.index) != 0) continue;
      for (const Parameter& parameter : all_) {
        if (!parameter.tensor.origin || !overlap(*read, *parameter.tensor.origin)) continue;
        refuse(
            "{} shares {} with {}, which is frozen; train both, or give them different values "
            "before the model is converted",
            describe(parameter.layer), literal(read->stored->name), describe(node.source));
      }
    }
  }
}

}  // namespace kilonet::compiler

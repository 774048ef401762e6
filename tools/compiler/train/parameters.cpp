#include "train/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/biases.hpp"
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

/// The layers that learn, and those whose work they took over.
std::set<int> trained_layers_in(const Graph& head) {
  std::set<int> trained_layers;
  for (const Node& node : head.nodes) {
    if (!head.is_trained(node)) continue;
    for (const SourceLayer& source : sources_of(node)) trained_layers.insert(source.index);
  }
  return trained_layers;
}

/// A converter stores equal tensors once, so layers with a bias of zeros seem to share it. These
/// are the other layers that read the node's, but for those that share its weights too.
std::set<int> chance_sharers(const Operands& operands, std::size_t input, const Graph& imported) {
  const Tensor& bias = operands.input(input);
  if (input % 2 != 0 || !bias.origin || bias.origin->is_added ||
      bias.floats() != Floats(bias.size()))
    return {};
  const Origin* const weights = operands.input(input - 1).origin.get();
  std::set<int> layers;
  for (const Node* reader : readers_of(*bias.origin, imported)) layers.insert(reader->source.index);
  for (const SourceLayer& source : sources_of(operands.node)) layers.erase(source.index);
  if (weights == nullptr) return layers;
  for (const Node* reader : readers_of(*weights, imported)) layers.erase(reader->source.index);
  return layers;
}

}  // namespace

TrainedTensor Parameter::entry() const {
  return {static_cast<std::uint32_t>(layer.index), role, static_cast<std::uint32_t>(tensor.size())};
}

Floats Parameter::part_of(const Floats& all_values) const {
  const auto first = all_values.begin() + offset;
  return {first, first + tensor.size()};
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

std::vector<const Node*> readers_of(const Origin& origin, const Graph& graph) {
  const auto is_part = [&](TensorId id) {
    return graph.tensors[id].origin && overlap(origin, *graph.tensors[id].origin);
  };
  std::vector<const Node*> readers;
  for (const Node& node : graph.nodes) {
    if (std::any_of(node.inputs.begin(), node.inputs.end(), is_part)) readers.push_back(&node);
  }
  return readers;
}

Parameters::Parameters(const Graph& head, const Graph& imported, const TrainRequest& request) {
  const bool biases_only = request.keeps_weights();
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
  const std::set<int> trained_layers = trained_layers_in(head);
  const auto take = [&](const Operands& operands, std::size_t input) {
    const std::set<int> others = chance_sharers(operands, input, imported);
    // A checkpoint that lists a lone bias may mean it for all who share it, so export must too.
    const bool is_ambiguous =
        biases_only &&
        !std::includes(trained_layers.begin(), trained_layers.end(), others.begin(), others.end());
    if (others.empty() || is_ambiguous || !request.adds_biases) {
      add(in_training_order(operands, input), operands.node, input);
    } else {
      add_apart(operands.input(input), operands.node, input);
    }
  };
  for (auto& [key, nodes] : users) {
    // The order of a layer's tensors does not depend on what its first round starts from.
    std::stable_partition(nodes.begin(), nodes.end(),
                          [&](const Node* node) { return !head.tensors[node->inputs[0]].data; });
    for (const Node* node : nodes)
      concerning(describe(node->source), [&, input = key.second] { take({head, *node}, input); });
  }
  if (all_.empty()) refuse("the chosen layers have no bias; train their weights");
}

void Parameters::add_apart(Tensor bias, const Node& node, std::size_t input) {
  const Origin shared = *bias.origin;
  std::shared_ptr<const Tensor>& own = own_biases_[{node.source.index, shared.stored.get()}];
  if (!own) {
    Tensor like = *shared.stored;
    like.name = node.source.short_name() + "/bias";
    own = as_added_bias(like).origin->stored;
  }
  bias.origin = std::make_shared<Origin>(Origin{own, -1, shared.elements, {}, true});
  if (!add(std::move(bias), node, input)) return;
  const std::pair elements(shared.stored.get(), shared.elements);
  all_.back().stand_in = first_apart_.emplace(elements, all_.size() - 1).first->second;
}

bool Parameters::add(Tensor tensor, const Node& node, std::size_t input) {
  const Floats values = tensor.floats();
  if (!std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); }))
    refuse("one of its weights is not finite; export the model again");
  const auto same = std::find_if(all_.begin(), all_.end(), [&](const Parameter& earlier) {
    return tensor.origin && earlier.tensor.origin &&
           overlap(*tensor.origin, *earlier.tensor.origin);
  });
  indices_[{node.output(), input}] = same - all_.begin();
  const SourceLayer& layer = node.source;
  if (same == all_.end()) {
    const auto stand_in = is_added_bias(tensor) ? std::nullopt : std::optional(all_.size());
    all_.push_back({layer,
                    static_cast<TensorRole>(input - 1),
                    std::move(tensor),
                    value_count(),
                    {},
                    stand_in});
    return true;
  }
  if (same->tensor.origin->elements != tensor.origin->elements ||
      same->tensor.data != tensor.data) {
    refuse("it reads the weights of {} in another order or scale; give it weights of its own",
           describe(same->layer));
  }
  if (same->layer.index != layer.index) same->sharers.push_back(layer);
  return false;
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
  const std::set<int> trained_layers = trained_layers_in(head);
  for (const Node& node : imported.nodes) {
    for (const TensorId id : node.inputs) {
      const Origin* const read = imported.tensors[id].origin.get();
      if (read == nullptr || !read->gains.empty() || trained_layers.count(node.source.index) != 0)
        continue;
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

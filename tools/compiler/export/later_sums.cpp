#include "export/later_sums.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace kilonet::compiler {
namespace {

/// The constant of a sum, and how much each of its elements must grow to stand for a bias.
struct LaterSum {
  const Node* node;
  const Tensor* constant;
  Floats growth;
};

const Node* sole_reader(const Graph& graph, TensorId id) {
  const auto reader = std::find_if(graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
    return std::count(node.inputs.begin(), node.inputs.end(), id) != 0;
  });
  return reader != graph.nodes.end() && graph.count_readers()[id] == 1 ? &*reader : nullptr;
}

/// For each channel, the constant's element that meets it. None if that varies within a channel.
std::vector<int> elements_by_channel(const Tensor& constant, const Shape& shape,
                                     std::size_t channels) {
  std::vector<int> elements = Walk::repeating(constant.shape, shape).offsets();
  for (std::size_t i = channels; i < elements.size(); ++i) {
    if (elements[i] != elements[i - channels]) return {};
  }
  elements.resize(channels);
  return elements;
}

/// Follows the layer's output through reshapes, constant gains and sums with other results.
std::optional<LaterSum> sum_after(const Graph& graph, const Node& layer, Floats bias) {
  using Kind = op::Binary::Kind;
  for (const Node* last = &layer;;) {
    const Activation* const activation = activation_of(last->operation);
    const Node* const node = sole_reader(graph, last->output());
    if (node == nullptr || (activation != nullptr && !activation->is_none())) return {};
    const TensorId x = std::exchange(last, node)->output();
    if (is_one_of<op::Reshape>(node->operation)) continue;
    const auto* binary = std::get_if<op::Binary>(&node->operation);
    const Shape& shape = graph.tensors[node->output()].shape;
    if (binary == nullptr || graph.tensors[x].shape != shape ||
        (binary->kind != Kind::kAdd && binary->kind != Kind::kMul))
      return {};
    const Tensor& other = graph.tensors[node->inputs[node->inputs[0] == x ? 1 : 0]];
    if (!other.data && binary->kind == Kind::kAdd) continue;
    const std::vector<int> elements = elements_by_channel(other, shape, bias.size());
    if (!other.data || elements.empty()) return {};
    if (binary->kind == Kind::kAdd) {
      if (other.size() != static_cast<int>(bias.size())) return {};
      return LaterSum{node, &other, permuted(bias, inverse(elements))};
    }
    const Floats gains = permuted(other.floats(), elements);
    std::transform(bias.begin(), bias.end(), gains.begin(), bias.begin(), std::multiplies<>());
  }
}

/// Null unless just one Dense or convolution has all of the tensor as its bias.
const Node* layer_with(const LearntTensor& bias, const Parameters& parameters, const Graph& head) {
  std::vector<const Node*> layers;
  for (const Node& node : head.nodes) {
    const Parameter* const own = parameters.of(node, 2);
    if (own == nullptr || !own->tensor.origin || own->tensor.origin->stored != bias.stored)
      continue;
    if (!is_weighted(node.operation) ||
        own->tensor.origin->elements != axes_between(0, bias.stored->size()))
      return nullptr;
    layers.push_back(&node);
  }
  return layers.size() == 1 ? layers[0] : nullptr;
}

/// Returns whether the sum takes the bias. It becomes one of `tensors`, unless it is already.
bool put_in_sum(const LaterSum& sum, const LearntTensor& bias, const Graph& imported,
                std::vector<LearntTensor>& tensors) {
  Tensor constant = *sum.constant;
  const bool is_computed = !constant.origin;
  if (is_computed) {
    constant.shape = {constant.size()};
    constant.mark_as_stored(sum.node->source.name + "/bias");
  }
  const Origin& origin = *constant.origin;
  const std::set<int> distinct(origin.elements.begin(), origin.elements.end());
  if (readers_of(origin, imported).size() > 1 || distinct.size() != origin.elements.size() ||
      std::count(origin.gains.begin(), origin.gains.end(), 0.0F) != 0)
    return false;
  auto tensor = std::find_if(tensors.begin(), tensors.end(), [&](const LearntTensor& any) {
    return any.stored == origin.stored ||
           (is_computed && any.kind == LearntTensor::Kind::kComputed &&
            any.layer.index == sum.node->source.index && any.stored->name == origin.stored->name);
  });
  if (tensor == tensors.end()) {
    tensor = tensors.insert(
        tensor, {is_computed ? LearntTensor::Kind::kComputed : LearntTensor::Kind::kStored,
                 origin.stored, origin.index, is_computed ? sum.node->source : bias.layer,
                 bias.role, origin.stored->floats()});
  }
  for (std::size_t i = 0; i < sum.growth.size(); ++i)
    tensor->values[origin.elements[i]] +=
        sum.growth[i] / (origin.gains.empty() ? 1 : origin.gains[i]);
  return true;
}

}  // namespace

std::vector<LearntTensor> with_biases_in_sums(std::vector<LearntTensor> tensors,
                                              const Parameters& parameters, const Graph& head,
                                              const Graph& imported) {
  const auto added = std::stable_partition(tensors.begin(), tensors.end(), [](const auto& tensor) {
    return tensor.kind != LearntTensor::Kind::kAdded;
  });
  const std::vector<LearntTensor> biases(added, tensors.end());
  tensors.erase(added, tensors.end());
  for (const LearntTensor& bias : biases) {
    const Node* const layer = layer_with(bias, parameters, head);
    const std::optional<LaterSum> sum =
        layer == nullptr ? std::nullopt : sum_after(head, *layer, bias.values);
    if (!sum || !put_in_sum(*sum, bias, imported, tensors)) tensors.push_back(bias);
  }
  std::stable_sort(tensors.begin(), tensors.end(),
                   [](const auto& a, const auto& b) { return a.layer.index < b.layer.index; });
  return tensors;
}

}  // namespace kilonet::compiler

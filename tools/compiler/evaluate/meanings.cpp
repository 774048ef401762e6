#include "evaluate/meanings.hpp"

#include <algorithm>
#include <map>

#include "graph/traits.hpp"

namespace kilonet::compiler {
namespace {

bool makes_probabilities(const Operation& operation) {
  const auto* const unary = std::get_if<op::Unary>(&operation);
  return is_one_of<op::Softmax>(operation) ||
         (unary != nullptr &&
          (unary->function == Function::kLogistic || unary->function == Function::kHardSigmoid));
}

class Labeller {
 public:
  Labeller(const Graph& graph, ChannelAxis axis) : graph_(graph) {
    for (const TensorId id : graph.inputs) axes_[id] = axis;
    for (const Node& node : graph.nodes) {
      if (is_one_of<op::Dense, op::MatMul, op::Reduce>(node.operation)) axes_[node.output()] = axis;
    }
    for (const Node& node : graph.nodes) add(node);
  }

  /// A tensor that no layer has labelled has a channel for each index of one axis.
  const Labels& labels_of(TensorId id, bool is_probability = false) {
    Labels& labels = labels_[id];
    if (!labels.empty()) return labels;
    const Tensor& tensor = graph_.tensors[id];
    const Shape shape = with_rank(tensor.shape, 1);
    const auto first =
        std::find_if(shape.begin(), shape.end() - 1, [](int size) { return size > 1; });
    const auto axis = (axes_[id] == ChannelAxis::kFirst ? first : shape.end() - 1) - shape.begin();
    const int channels = shape[axis];
    const int stride = strides_of(shape)[axis];
    for (int i = 0; i < tensor.size(); ++i)
      labels.push_back(static_cast<int>(all.size()) + i / stride % channels);
    all.insert(all.end(), channels, {id, is_probability});
    return labels;
  }

  std::vector<Meaning> all;

 private:
  void add(const Node& node) {
    const TensorId output = node.output();
    if (moves_values(node.operation)) {
      std::vector<Labels> inputs;
      inputs.reserve(node.inputs.size());
      for (const TensorId id : node.inputs) inputs.push_back(labels_of(id));
      labels_[output] = moved_labels({graph_, node}, inputs);
    } else if (converts(node.operation)) {
      labels_[output] = labels_of(node.inputs[0]);
    } else {
      const bool is_probability = makes_probabilities(node.operation) || blends_probabilities(node);
      const auto is_whole = [&](TensorId id) {
        return !graph_.tensors[id].data && graph_.tensors[id].shape == graph_.tensors[output].shape;
      };
      const auto whole = std::find_if(node.inputs.begin(), node.inputs.end(), is_whole);
      if (is_elementwise(node.operation) && whole != node.inputs.end()) {
        inherit(*whole, {output, is_probability});
      } else if (is_probability) {
        labels_of(output, true);
      }
    }
  }

  /// As a mean, a product or a share in percent does.
  bool blends_probabilities(const Node& node) {
    const auto is_probability = [&](int label) { return all[label].is_probability; };
    const auto keeps_them = [&](TensorId id) {
      if (graph_.tensors[id].data) return graph_.tensors[id].size() == 1;
      const Labels& labels = labels_of(id);
      return std::all_of(labels.begin(), labels.end(), is_probability);
    };
    return is_one_of<op::Pool, op::Reduce, op::Resize, op::Binary>(node.operation) &&
           std::all_of(node.inputs.begin(), node.inputs.end(), keeps_them);
  }

  /// A layer that works value by value keeps the channels of its input, on whatever axis.
  void inherit(TensorId input, Meaning meaning) {
    Labels labels = labels_of(input);
    std::map<int, int> renamed;
    for (int& label : labels)
      label = renamed.try_emplace(label, all.size() + renamed.size()).first->second;
    all.insert(all.end(), renamed.size(), meaning);
    labels_[meaning.tensor] = std::move(labels);
  }

  const Graph& graph_;
  std::map<TensorId, ChannelAxis> axes_;
  std::map<TensorId, Labels> labels_;
};

}  // namespace

Meanings meanings_of(const Graph& graph, const std::vector<TensorId>& tensors, ChannelAxis axis) {
  Labeller labeller(graph, axis);
  std::vector<Labels> labels;
  labels.reserve(tensors.size());
  for (const TensorId id : tensors) labels.push_back(labeller.labels_of(id));
  return {std::move(labeller.all), std::move(labels)};
}

}  // namespace kilonet::compiler

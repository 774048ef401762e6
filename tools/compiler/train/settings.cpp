#include "train/settings.hpp"

#include <algorithm>
#include <regex>

#include "graph/layer_names.hpp"
#include "import/import.hpp"
#include "passes/passes.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

std::set<int> with_weights(const std::set<int>& layers, const std::set<int>& trainable,
                           const std::string& list) {
  std::set<int> both;
  for (const int layer : layers) {
    if (trainable.count(layer) != 0) both.insert(layer);
  }
  if (both.empty()) {
    refuse(
        "{} takes in a layer that has no weights to train; name a dense, convolution or GRU layer",
        literal(list));
  }
  return both;
}

std::set<int> last_layers(const std::set<int>& trainable, int count) {
  if (count < 1 || count > static_cast<int>(trainable.size())) {
    refuse(
        "it counts the last layers with weights, from 1 to {0}; for layer {1} alone write {1}..{1}",
        trainable.size(), count);
  }
  return {std::prev(trainable.end(), count), trainable.end()};
}

/// Not those such as a Fourier transform or a resizing, whose matrix Kilonet works out.
std::set<int> layers_with_own_weights(const Graph& graph) {
  std::set<int> layers;
  for (const Node& node : remove_dead_nodes(graph).nodes) {
    const Operands operands = {graph, node};
    if (has_weights(node.operation) && (operands.input(1).origin || operands.has_input(2)))
      layers.insert(node.source.index);
  }
  return layers;
}

std::set<int> layers_to_train(const Graph& graph, const std::vector<std::string>& lists,
                              const std::optional<TrainMetadata>& metadata) {
  const std::set<int> trainable = trainable_layers(graph);
  const std::set<int> learnt = layers_with_own_weights(graph);
  if (learnt.empty())
    refuse("the model has no dense, convolution or GRU layer to train; drop --train");
  std::set<int> layers;
  for (const std::string& list : lists) {
    if (list == "biases" && lists.size() > 1)
      refuse("--train biases stands alone; for the biases of some layers, add --biases-only");
    if (list == "all" || list == "biases") {
      layers.insert(learnt.begin(), learnt.end());
    } else if (list == "metadata") {
      if (!metadata || metadata->layers.empty())
        refuse("no metadata in the file names layers to train; give a count, names or all");
      layers.merge(with_weights(metadata->layers, trainable, list));
    } else if (list.size() < 9 && std::regex_match(list, std::regex(R"(\d+)"))) {
      layers.merge(last_layers(learnt, std::stoi(list)));
    } else {
      for (const std::set<int>& item : layers_listed(graph, list))
        layers.merge(with_weights(item, trainable, list));
    }
  }
  return layers;
}

kilonet::Loss usual_loss(OutputKind output, bool from_logits) {
  using kilonet::Loss;
  if (output.ending == train::Ending::kLogistic) return Loss::kBinaryCrossEntropy;
  if (output.ending == train::Ending::kOther && !from_logits) return Loss::kMeanSquaredError;
  return output.classes == 1 ? Loss::kBinaryCrossEntropy : Loss::kCategoricalCrossEntropy;
}

void require_suitable(const TrainOptions& options, OutputKind output) {
  const bool is_entropy = options.loss >= kilonet::Loss::kBinaryCrossEntropy;
  if (!detail::are_valid(options))
    refuse("--learning-rate must be above 0, and --momentum from 0 to under 1");
  if (detail::is_categorical(options.loss) && output.classes == 1)
    refuse("its output has a single value; use --loss binary");
  if (is_entropy && output.is_linear && !options.from_logits)
    refuse("its output is no probability, which a cross-entropy needs; add --from-logits");
  if (options.from_logits && !is_entropy)
    refuse("--from-logits is for a cross-entropy; drop it, or choose another --loss");
}

}  // namespace

std::set<int> trainable_layers(const Graph& graph) {
  std::set<int> layers;
  for (const Node& node : remove_dead_nodes(graph).nodes) {
    if (has_weights(node.operation)) layers.insert(node.source.index);
  }
  return layers;
}

Graph import_to_train(ModelFile& file, const TrainRequest& request) {
  // Only the importers know the shape of a layer's bias, and only a graph tells the layers.
  ModelFile trial = file;
  trial.add_biases([](int /*layer*/) { return true; });
  const Graph all = import_model(trial);
  const std::optional<TrainMetadata> metadata = metadata_of(file);
  const std::set<int> layers =
      concerning("--train", [&] { return layers_to_train(all, request.layers, metadata); });
  if (request.adds_biases)
    file.add_biases([layers](int layer) { return layers.count(layer) != 0; });
  Graph graph = import_model(file);
  graph.trained = layers;
  return graph;
}

TrainOptions options_for(const TrainRequest& request, const std::optional<TrainMetadata>& metadata,
                         OutputKind output) {
  TrainOptions options = metadata ? metadata->options : TrainOptions();
  if (!metadata) options.loss = usual_loss(output, request.from_logits);
  options.loss = request.loss.value_or(options.loss);
  options.from_logits = request.from_logits ||
                        (options.from_logits && options.loss >= kilonet::Loss::kBinaryCrossEntropy);
  options.optimiser = request.optimiser.value_or(options.optimiser);
  if (request.momentum) {
    if (request.optimiser == Optimiser::kAdam)
      refuse("--momentum is for SGD; drop --optimizer adam");
    options.optimiser = *request.momentum == 0 ? Optimiser::kSgd : Optimiser::kMomentum;
    options.momentum = *request.momentum;
  }
  options.reduction = request.reduction.value_or(options.reduction);
  options.batch_size = request.batch_size.value_or(options.batch_size);
  options.learning_rate = request.learning_rate.value_or(options.learning_rate);
  require_suitable(options, output);
  return options;
}

}  // namespace kilonet::compiler

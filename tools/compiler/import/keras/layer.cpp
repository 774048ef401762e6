#include "import/keras/layer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "import/keras/call.hpp"
#include "support/limits.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Layers state whether they are trainable, but for some that act only in training. No operation
/// does.
bool is_operation(const KerasLayer& layer) {
  return layer.calls != nullptr && !layer.is_model() && layer.kind() != "InputLayer" &&
         layer.kind().rfind("SpatialDropout", 0) != 0 && layer.kind().rfind("Random", 0) != 0 &&
         !layer.config->contains("trainable");
}

std::vector<const Json*> descriptions_within(const KerasLayer& layer) {
  const Json& config = *layer.config;
  if (layer.kind() == "TimeDistributed") return {&config.at("layer")};
  if (layer.kind() == "RNN") return {&config.at("cell")};
  if (layer.kind() == "Bidirectional") {
    const Json* const backward = Settings(config).find("backward_layer");
    return {&config.at("layer"), backward != nullptr ? backward : &config.at("layer")};
  }
  std::vector<const Json*> list;
  if (!layer.is_model() && layer.kind() != "StackedRNNCells") return list;
  // The oldest Sequential is just its list.
  for (const Json& item :
       config.is_array() ? config : config.at(layer.is_model() ? "layers" : "cells"))
    list.push_back(&item);
  return list;
}

/// A .h5 file names no modules, so a user's class may have the name of one of Keras's. But every
/// version of Keras's own class writes certain options, which another class has no reason to.
bool lacks_own_options(const KerasLayer& layer) {
  static constexpr std::pair<const char*, const char*> kOptions[] = {
      {"Conv1D Conv1DTranspose Conv2D Conv2DTranspose Dense EinsumDense",
       "activation kernel_constraint"},
      {"ConvLSTM1D ConvLSTM2D GRU GRUCell LSTM LSTMCell SimpleRNN SimpleRNNCell",
       "recurrent_constraint"},
      {"DepthwiseConv1D DepthwiseConv2D SeparableConv1D SeparableConv2D", "depthwise_constraint"},
      {"GroupedQueryAttention MultiHeadAttention", "kernel_constraint"},
      {"AdditiveAttention Attention", "use_scale"},
      {"BatchNormalization GroupNormalization LayerNormalization", "axis gamma_constraint"},
      {"Concatenate Normalization RMSNormalization Softmax UnitNormalization", "axis"},
      {"AveragePooling1D AveragePooling2D MaxPooling1D MaxPooling2D", "padding pool_size strides"},
      {"GlobalAveragePooling2D GlobalMaxPooling2D", "data_format"},
      {"AlphaDropout Dropout GaussianDropout SpatialDropout1D SpatialDropout2D", "rate"},
      {"Cropping1D Cropping2D", "cropping"},
      {"UpSampling1D UpSampling2D", "size"},
      {"ZeroPadding1D ZeroPadding2D", "padding"},
      {"CenterCrop Resizing", "height width"},
      {"Activation", "activation"},
      {"Dot", "axes normalize"},
      {"ELU", "alpha"},
      {"Embedding", "embeddings_constraint"},
      {"GaussianNoise", "stddev"},
      {"PReLU", "alpha_constraint"},
      {"Permute", "dims"},
      {"ReLU", "max_value"},
      {"RepeatVector", "n"},
      {"Rescaling", "scale"},
      {"Reshape", "target_shape"},
      {"ThresholdedReLU", "theta"}};
  const Json& config = *layer.config;
  if (layer.kind() == "LeakyReLU")
    return !config.contains("alpha") && !config.contains("negative_slope");
  for (const auto& [kinds, options] : kOptions) {
    if (fmt::format(" {} ", kinds).find(" " + layer.kind() + " ") == std::string::npos) continue;
    const std::vector<std::string> keys = words_of(options);
    return !std::all_of(keys.begin(), keys.end(),
                        [&](const std::string& key) { return config.contains(key); });
  }
  return false;
}

KerasLayer parse(const Json& description, int depth, int& count) {
  require_shallow(depth);
  Settings outer(description);
  KerasLayer layer;
  layer.config = &description.at("config");
  layer.calls = outer.find("inbound_nodes");
  Settings settings(*layer.config);
  layer.source = {count, outer.text("class_name", ""),
                  outer.text("name", settings.text("name", ""))};
  // In an archive, a class from the user's script has a null one.
  const std::string module =
      outer.text("module", description.contains("module") ? "" : "keras") + ".";
  layer.is_custom = module.rfind("keras.", 0) != 0 && module.rfind("tf_keras.", 0) != 0;
  layer.is_operator = is_operation(layer);
  if (!description.contains("module") && !layer.is_operator)
    layer.is_custom = lacks_own_options(layer);
  if (layer.kind() == "TFOpLambda" || layer.kind() == "SlicingOpLambda") {
    layer.source.kind = "tf." + settings.text("function", "");
    layer.is_operator = true;
  } else if (layer.kind() == "TensorFlowOpLayer") {
    layer.source.kind = "tf.raw_ops." + layer.config->at("node_def").at("op").get<std::string>();
    layer.is_operator = true;
  }

  for (const Json* child : descriptions_within(layer)) {
    layer.children.push_back(parse(*child, depth + 1, count));
    // A half may be parsed twice, so it must not hold further halves.
    const std::string& kind = layer.children.back().kind();
    if (layer.kind() == "Bidirectional" && kind != "RNN" && !layer.children.back().children.empty())
      refuse("a Bidirectional holds a {}; give it a recurrent layer", literal(kind));
    if ((layer.kind() == "RNN" || layer.kind() == "StackedRNNCells") && kind != "StackedRNNCells" &&
        !layer.children.back().children.empty())
      refuse("an RNN holds a {}; give it one of Keras's cells", literal(kind));
  }
  if (layer.children.empty() && layer.kind() != "InputLayer") ++count;
  return layer;
}

}  // namespace

KerasLayer parse_layer(const Json& description) {
  int count = 0;
  return parse(description, 0, count);
}

}  // namespace kilonet::compiler

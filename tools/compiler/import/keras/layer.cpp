#include "import/keras/layer.hpp"

#include <nlohmann/json.hpp>

#include "support/limits.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

KerasLayer parse(const Json& description, int depth, int& count) {
  if (depth > kDeepestNesting)
    refuse("its layers nest over {} deep; flatten the model", kDeepestNesting);
  Settings outer(description);
  KerasLayer layer;
  layer.config = &description.at("config");
  layer.calls = outer.find("inbound_nodes");
  Settings settings(*layer.config);
  layer.source = {count, outer.text("class_name", ""),
                  outer.text("name", settings.text("name", ""))};
  const std::string module = outer.text("module", "keras") + ".";
  layer.is_custom = module.rfind("keras.", 0) != 0 && module.rfind("tf_keras.", 0) != 0;
  // Every layer but these states whether it is trainable, and no keras.ops function does.
  layer.is_operator = layer.calls != nullptr && !layer.is_model() && layer.kind() != "InputLayer" &&
                      layer.kind().rfind("SpatialDropout", 0) != 0 && !settings.has("trainable");
  if (layer.kind() == "TFOpLambda" || layer.kind() == "SlicingOpLambda") {
    layer.source.kind = "tf." + settings.text("function", "");
    layer.is_operator = true;
  }

  if (layer.is_model()) {
    // The oldest Sequential is just its list.
    for (const Json& child :
         layer.config->is_array() ? *layer.config : layer.config->at("layers")) {
      layer.children.push_back(parse(child, depth + 1, count));
    }
  } else if (layer.kind() == "TimeDistributed" || layer.kind() == "Bidirectional") {
    const Json& inner = layer.config->at("layer");
    layer.children.push_back(parse(inner, depth + 1, count));
    if (layer.kind() == "Bidirectional") {
      layer.children.push_back(
          parse(settings.has("backward_layer") ? *settings.find("backward_layer") : inner,
                depth + 1, count));
    }
  } else if (layer.kind() != "InputLayer") {
    ++count;
  }
  return layer;
}

}  // namespace

KerasLayer parse_layer(const Json& description) {
  int count = 0;
  return parse(description, 0, count);
}

}  // namespace kilonet::compiler

// Neither format names a layer's weights reliably, so both are read by position, as Keras does.
#include <map>
#include <nlohmann/json.hpp>

#include "import/keras/layer.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

bool is_recurrent(const KerasLayer& layer) {
  return layer.kind() == "GRU" || layer.kind() == "LSTM" || layer.kind() == "SimpleRNN" ||
         layer.kind().rfind("ConvLSTM", 0) == 0;
}

bool has_heads(const KerasLayer& layer) {
  return layer.kind() == "MultiHeadAttention" || layer.kind() == "GroupedQueryAttention";
}

/// A layer's weights that training may change come first.
struct Counts {
  int trained = 0;
  int fixed = 0;
};

Counts counts_of(const KerasLayer& layer) {
  Settings settings(*layer.config);
  const auto one_if = [&](const char* key, bool otherwise = true) {
    return settings.flag(key, otherwise) ? 1 : 0;
  };
  const auto has = [&](const char* part) { return layer.kind().find(part) != std::string::npos; };
  if (layer.is_operator) return {};
  if (is_recurrent(layer) || has("Cell") || has("SeparableConv")) return {2 + one_if("use_bias")};
  if (has("EinsumDense")) return {settings.has("bias_axes") ? 2 : 1};
  if (has("Dense") || has("Conv")) return {1 + one_if("use_bias")};
  if (has_heads(layer)) return {(4 + one_if("use_gate", false)) * (1 + one_if("use_bias"))};
  if (has("Attention"))
    return {one_if("use_scale") + (settings.text("score_mode", "") == "concat" ? 1 : 0)};
  if (has("Embedding") || has("PReLU") || has("RMSNormalization") ||
      one_if("rms_scaling", false) != 0)
    return {1};
  if (has("BatchNormalization")) return {one_if("scale") + one_if("center"), 2};
  if (has("LayerNormalization") || has("GroupNormalization"))
    return {one_if("scale") + one_if("center")};
  if (layer.kind() == "Normalization") return {0, settings.has("mean") ? 0 : 3};
  return {};
}

/// Where the weights of one entry of a .h5 file go, in the file's order.
struct Slots {
  std::vector<Tensor*> trained;
  std::vector<Tensor*> fixed;

  std::vector<Tensor*> all() const {
    std::vector<Tensor*> both = trained;
    both.insert(both.end(), fixed.begin(), fixed.end());
    return both;
  }
};

/// Within a frozen model, Keras 2 still puts its layers' trainable weights first. Keras 3 does not.
Slots slots_of(KerasLayer& layer, int keras_version, bool frozen_outside) {
  const bool frozen = frozen_outside || !Settings(*layer.config).flag("trainable", true);
  Slots slots;
  if (layer.children.empty()) {
    const Counts counts = counts_of(layer);
    layer.weights.resize(counts.trained + counts.fixed);
    for (int i = 0; i < counts.trained + counts.fixed; ++i) {
      (i < counts.trained ? slots.trained : slots.fixed).push_back(&layer.weights[i]);
    }
  }
  for (KerasLayer& child : layer.children) {
    const Slots own = slots_of(child, keras_version, frozen && keras_version >= 3);
    slots.trained.insert(slots.trained.end(), own.trained.begin(), own.trained.end());
    slots.fixed.insert(slots.fixed.end(), own.fixed.begin(), own.fixed.end());
  }
  return frozen ? Slots{{}, slots.all()} : slots;
}

/// A long list is split over attributes with a number after the name.
std::vector<std::string> weight_names(const Hdf5File& file, const std::string& group) {
  std::vector<std::string> names = file.strings(group, "weight_names");
  for (int chunk = 0;; ++chunk) {
    const std::vector<std::string> more = file.strings(group, fmt::format("weight_names{}", chunk));
    if (more.empty()) return names;
    names.insert(names.end(), more.begin(), more.end());
  }
}

/// An archive's paths follow the attributes of the Python objects, and the layers' classes.
class ArchiveWeights {
 public:
  explicit ArchiveWeights(const Hdf5File& file) : file_(file) {}

  /// `path` ends in a slash, or is empty.
  void load(KerasLayer& layer, const std::string& path) {
    if (layer.is_model()) {
      load_list(layer, list_in(path));
    } else if (layer.kind() == "StackedRNNCells") {
      load_list(layer, path + "cells/");
    } else if (layer.kind() == "Bidirectional") {
      load(layer.children[0], path + "forward_layer/");
      load(layer.children[1], path + "backward_layer/");
    } else if (!layer.children.empty()) {
      load(layer.children[0], path + (layer.kind() == "RNN" ? "cell/" : "layer/"));
    } else {
      load_own(layer, path);
    }
  }

 private:
  void load_list(KerasLayer& owner, const std::string& path) {
    std::map<std::string, int> uses;
    for (KerasLayer& child : owner.children) {
      if (child.is_operator) continue;
      const std::string name = snake_case(child.kind());
      const int earlier = uses[name]++;
      load(child, path + name + (earlier == 0 ? "" : fmt::format("_{}", earlier)) + "/");
    }
  }

  /// In the order of a .h5 file. An attribute has its underscore in some versions of Keras.
  static std::vector<std::string> folders_of(const KerasLayer& layer) {
    if (!has_heads(layer)) return {is_recurrent(layer) ? "cell/vars/" : "vars/"};
    std::vector<std::string> folders;
    for (const char* part : {"query", "key", "gate", "value", "output"}) {
      for (const char* prefix : {"", "_"})
        folders.push_back(fmt::format("{}{}_dense/vars/", prefix, part));
    }
    return folders;
  }

  /// Keras 2 wrote its list of layers under another name.
  std::string list_in(const std::string& path) const {
    const std::string old = path + "_layer_checkpoint_dependencies/";
    return file_.has(old) ? old : path + "layers/";
  }

  void read(KerasLayer& layer, const std::string& path) const {
    for (const std::string& folder : folders_of(layer)) {
      for (int i = 0; file_.has(path + folder + std::to_string(i)); ++i)
        layer.weights.push_back(file_.floats(path + folder + std::to_string(i)));
    }
  }

  /// A layer that several models share is stored only where it comes first.
  void load_own(KerasLayer& layer, const std::string& path) {
    read(layer, path);
    const Stored& first =
        by_name_.emplace(layer.source.name, Stored{layer.config, path}).first->second;
    if (layer.weights.empty() && first.path != path && *first.config == *layer.config)
      read(layer, first.path);
  }

  struct Stored {
    const Json* config;
    std::string path;
  };

  const Hdf5File& file_;
  std::map<std::string, Stored> by_name_;
};

}  // namespace

void load_h5_weights(KerasLayer& model, const Hdf5File& file, int keras_version) {
  for (KerasLayer& layer : model.children) {
    concerning(describe(layer.source), [&] {
      const std::string group = "model_weights/" + layer.source.name + "/";
      const std::vector<std::string> names = weight_names(file, group);
      const std::vector<Tensor*> slots = slots_of(layer, keras_version, false).all();
      if (names.size() != slots.size()) {
        refuse("the file has {} weights for it, not {}; save the model again as .keras",
               names.size(), slots.size());
      }
      for (std::size_t i = 0; i < slots.size(); ++i) *slots[i] = file.floats(group + names[i]);
    });
  }
}

void load_archive_weights(KerasLayer& model, const Hdf5File& file) {
  ArchiveWeights(file).load(model, "");
}

}  // namespace kilonet::compiler

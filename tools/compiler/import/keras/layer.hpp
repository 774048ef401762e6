// A Keras model as a tree of layers, from its configuration. No code in it is ever run.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "import/keras/hdf5.hpp"
#include "import/keras/settings.hpp"

namespace kilonet::compiler {

struct KerasLayer {
  SourceLayer source;
  const Json* config = nullptr;
  /// Where a functional model calls it; else null.
  const Json* calls = nullptr;
  /// Whether its class is not one of Keras's, whatever its name.
  bool is_custom = false;
  /// Whether it is a function such as x + y, which has no weights.
  bool is_operator = false;
  /// A model's layers, the two directions of a Bidirectional, or what another wrapper holds.
  std::vector<KerasLayer> children;
  std::vector<Tensor> weights;
  /// For a bias that training gives it.
  std::string bias_name;

  const std::string& kind() const { return source.kind; }
  /// Whether it is a function of TensorFlow that Keras 2 has wrapped.
  bool is_tensorflow() const { return is_operator && kind().rfind("tf.", 0) == 0; }
  bool is_model() const {
    return kind() == "Sequential" || kind() == "Functional" || kind() == "Model";
  }
};

/// The tree points into `description`.
KerasLayer parse_layer(const Json& description);

/// From the group "model_weights" of a .h5 file.
void load_h5_weights(KerasLayer& model, const Hdf5File& file, int keras_version);

/// From the weights file of a .keras archive.
void load_archive_weights(KerasLayer& model, const Hdf5File& file);

}  // namespace kilonet::compiler

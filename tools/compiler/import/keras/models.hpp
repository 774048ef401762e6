// The ports of a Keras model.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "import/keras/call.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

/// For a Sequential that has no InputLayer, its first layer.
std::vector<const KerasLayer*> input_layers(const KerasLayer& model);

/// The names of the layers that write the outputs. A layer's further ones end in ":1", ":2".
std::vector<std::string> output_names(const KerasLayer& model, std::size_t count);

/// The call's inputs, in the order that `model` takes them.
Values inputs_for(const KerasLayer& model, Call& call);

/// If the model takes or gives a plain dict, the key of this one of its "input_layers" or
/// "output_layers". Else empty.
std::string port_key(const KerasLayer& model, const char* ports, std::size_t index);

/// Runs `work`, and turns a configuration that is not as expected into a refusal.
template <typename Work>
auto with_json(Work work) {
  try {
    return work();
  } catch (const Json::exception& error) {
    refuse("its configuration is not understood ({}); save the model again", literal(error.what()));
  }
}

}  // namespace kilonet::compiler

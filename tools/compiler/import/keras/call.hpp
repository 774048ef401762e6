// One call of a Keras layer, on its way to nodes.
#pragma once

#include <string>
#include <vector>

#include "graph/layers.hpp"
#include "import/keras/layer.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

struct Arguments {
  /// The tensors and numbers, in order. An initial state comes last.
  Values inputs;
  /// Of x[...].
  std::vector<Index> indices = {};
  /// Whether a recurrent layer is the second half of a Bidirectional.
  bool is_backward_half = false;
  /// Whether that half has a configuration of its own. If not, it mirrors the first.
  bool names_direction = false;
};

/// What the calls of one model share.
struct KerasContext {
  Builder& builder;
  int keras_version;
  LayerRefusals refusals = {};
};

class Call : public Settings {
 public:
  Call(const KerasLayer& layer, Arguments arguments, KerasContext& context)
      : Settings(*layer.config),
        layer_(layer),
        arguments_(std::move(arguments)),
        context_(context) {}

  const KerasLayer& layer() const { return layer_; }
  const Arguments& arguments() const { return arguments_; }
  KerasContext& context() const { return context_; }
  Builder& builder() const { return context_.builder; }

  /// The only input.
  Value x() const;

  /// The next of the layer's weights.
  Value weight();
  std::optional<Value> weight_if(const std::string& flag_key);

  /// Refuses options and weights that were not used.
  void finish() const;

 private:
  const KerasLayer& layer_;
  Arguments arguments_;
  KerasContext& context_;
  std::size_t used_weights_ = 0;
};

/// Adds the nodes of a layer, or of a whole model.
Values call_layer(const KerasLayer& layer, const Arguments& arguments, KerasContext& context);

/// Applies the layer's option "activation".
Value activate(Call& call, Value x);

/// The option `key`, for the gates of a recurrent layer.
op::Unary gate_function(Call& call, const std::string& key, const std::string& otherwise);

struct KerasEntry {
  const char* kind;
  Values (*read)(Call&);
  const char* scope = "";
};

std::vector<KerasEntry> keras_layers();
std::vector<KerasEntry> keras_activations();
std::vector<KerasEntry> keras_merges();
std::vector<KerasEntry> keras_moves();
std::vector<KerasEntry> keras_recurrent();

/// Null for a layer that is not supported.
const KerasEntry* find_entry(const KerasLayer& layer);

/// For a layer with the option "data_format": `work` gets its input channels-last.
template <typename Work>
Value with_channels_last(Call& call, Work work) {
  const bool first = call.text("data_format", "channels_last") == "channels_first";
  const Value y = work(first ? move_axis(call.x(), 1, -1) : call.x());
  return first ? move_axis(y, -1, 1) : y;
}

}  // namespace kilonet::compiler

// One call of a Keras layer, on its way to nodes.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "builder/logic.hpp"
#include "import/keras/layer.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

struct KerasArguments {
  Values tensors;
  /// The list "args" and the object "kwargs". If it is null, the tensors are the first argument.
  const Json* written = nullptr;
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
  /// A tensor has the type that Keras gives it. For one that layers cannot compute in, this holds
  /// the same values in float or in int32.
  std::map<TensorId, Value> computable = {};
  /// The tensors of Keras's type uint8, whose format booleans share.
  std::set<TensorId> bytes = {};
  /// The stateful layers that were called.
  std::set<const KerasLayer*> stateful = {};
};

class Call : public Settings {
 public:
  /// `parameters` names the positional arguments after the first, with spaces between them. If
  /// there is none, all those arguments are inputs.
  Call(const KerasLayer& layer, const KerasArguments& arguments, KerasContext& context,
       const char* parameters = "");

  const KerasLayer& layer() const { return layer_; }
  const KerasArguments& arguments() const { return arguments_; }
  KerasContext& context() const { return context_; }
  Builder& builder() const { return context_.builder; }
  bool is_keras_3() const { return context_.keras_version >= 3; }

  /// An argument as one tensor, in the type that Keras gives it. The first is "inputs".
  Value tensor(const std::string& key = "inputs");
  /// The same, in float or in int32.
  Value operand(const std::string& key = "inputs") { return computable(tensor(key)); }
  /// The same, in float.
  Value x(const std::string& key = "inputs") { return real(tensor(key)); }

  /// The tensors of the first argument, which may be a list. An initial state comes last.
  Values inputs();
  Values real_inputs();
  /// The tensors in a part of an argument, which may nest.
  Values values_in(const Json& json) const;

  Value computable(Value x) const;
  Value real(Value x) const;
  /// All in float, or if none is, in int32.
  Values alike(Values values) const;

  /// Refuses arithmetic that Keras does in 8 or 16 bits, where it wraps.
  void require_room(const Values& operands) const;
  /// In the type that Keras calls `type`.
  Value cast_to(const std::string& type, Value x) const;
  /// In Keras's type bool, from a value that is 0 or 1.
  Value boolean(Value truth) const;

  /// The next of the layer's weights.
  Value weight();
  std::optional<Value> weight_if(const std::string& flag_key);
  /// The next one, if the layer uses a bias. If not, a layer that is trained gets zeros of `shape`.
  std::optional<Value> bias_for(Value kernel, const Shape& shape);
  /// `kernel` with its bias. It has the output's channels on its first axis.
  Weights with_bias(Value kernel) { return {kernel, bias_for(kernel, {kernel.dim(0)})}; }

  /// Refuses options and weights that were not used.
  void finish() const;

 private:
  Call(const KerasLayer& layer, const KerasArguments& arguments, KerasContext& context,
       std::shared_ptr<const Json> named);

  Value value_of(const Json& json) const;
  void add_values(const Json& json, Values& values) const;
  Value stated_as(const Tensor& format, Value x) const;

  const KerasLayer& layer_;
  const KerasArguments& arguments_;
  KerasContext& context_;
  std::shared_ptr<const Json> named_;
  std::size_t used_weights_ = 0;
};

/// Adds the nodes of a layer, or of a whole model.
Values call_layer(const KerasLayer& layer, const KerasArguments& arguments, KerasContext& context);

/// Applies the layer's option "activation".
Value activate(Call& call, Value x);

/// The option `key`, for the gates of a recurrent layer.
op::Unary gate_function(Call& call, const std::string& key, const std::string& otherwise);

/// The window of a convolution with `rank` axes, over `x`, which is channels-last.
SlidingWindow kernel_window(Call& call, Value x, int rank);

/// The option "axis", or without it all the axes of the input.
Axes given_or_all_axes(Call& call);

/// x / sqrt(max(sum(x * x), least_square))
Value with_unit_length(Value x, const Axes& axes, float least_square);

/// Softmax in which the values where `mask` is 0 get no share.
Value masked_softmax(Value x, Value mask, const Axes& axes);

/// `x` with its first two axes as one, and back.
Value with_steps_in_batch(Value x);
Value with_steps_apart(Value y, int batch);

struct KerasEntry {
  /// With spaces between them: classes of layers, "ops." and the class of an operation of Keras 3,
  /// or "tf." and a function that Keras 2 wraps.
  const char* kinds;
  Values (*read)(Call&);
  const char* scope = "";
  /// As for Call. They are named as TensorFlow names them.
  const char* parameters = "";
};

using KerasEntries = std::vector<KerasEntry>;

KerasEntries keras_activations();
KerasEntries keras_attention();
KerasEntries keras_functions();
KerasEntries keras_layers();
KerasEntries keras_merges();
KerasEntries keras_moves();
KerasEntries keras_normalisations();
KerasEntries keras_rearrangements();
KerasEntries keras_recurrent();
KerasEntries keras_reductions();
KerasEntries keras_resizing();

/// Null for a layer that is not supported.
const KerasEntry* find_entry(const KerasLayer& layer);

std::vector<std::string> words_of(const char* text);

/// For a layer with the option "data_format": `work` gets its input channels-last.
template <typename Work>
Value with_channels_last(Call& call, Work work) {
  const bool first = call.text("data_format", "channels_last") == "channels_first";
  const Value y = work(first ? move_axis(call.x(), 1, -1) : call.x());
  return first ? move_axis(y, -1, 1) : y;
}

}  // namespace kilonet::compiler

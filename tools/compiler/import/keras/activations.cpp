// Keras's activations, by name and as layers.
#include <map>
#include <nlohmann/json.hpp>

#include "import/keras/call.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// Those that are one function of the library.
std::optional<op::Unary> function_named(const std::string& name, int keras_version) {
  const std::map<std::string, op::Unary> functions = {
      {"celu", {Function::kElu, 1, 1}},
      {"elu", {Function::kElu, 1, 1}},
      {"exponential", {Function::kExp}},
      {"gelu", {Function::kGelu}},
      {"gelu_tanh", {Function::kGeluTanh}},
      {"hard_sigmoid", {Function::kHardSigmoid, keras_version < 3 ? 0.2F : 1.0F / 6, 0.5F}},
      {"hard_silu", {Function::kHardSwish}},
      {"hard_swish", {Function::kHardSwish}},
      {"hard_tanh", {Function::kClamp, -1, 1}},
      {"leaky_relu", {Function::kLeakyRelu, 0.2F}},
      {"linear", {Function::kIdentity}},
      {"relu", {Function::kClamp, 0, INFINITY}},
      {"relu6", {Function::kClamp, 0, 6}},
      {"selu", {Function::kElu, 1.67326324F, 1.05070098F}},
      {"sigmoid", {Function::kLogistic}},
      {"silu", {Function::kSilu}},
      {"softplus", {Function::kSoftplus}},
      {"softsign", {Function::kSoftsign}},
      {"sparse_sigmoid", {Function::kHardSigmoid, 0.5F, 0.5F}},
      {"swish", {Function::kSilu}},
      {"tanh", {Function::kTanh}},
  };
  const auto found = functions.find(name);
  return found == functions.end() ? std::optional<op::Unary>() : found->second;
}

/// A value has a share if those above it exceed it by under 1 in all.
Value sparsemax(Value x, int axis) {
  using Kind = op::Reduce::Kind;
  const Value z = move_axis(x, axis, -1);
  const Value excess =
      reduce(Kind::kSum, relu(unsqueeze(z, {-2}) - unsqueeze(z, {-1})), {-1}, false);
  const Value shares = compare(Relation::kLess, excess, constant_like(z, 1));
  const Value level =
      (reduce(Kind::kSum, z * shares, {-1}, true) + -1) / reduce(Kind::kSum, shares, {-1}, true);
  return move_axis(relu(z - level), -1, axis);
}

/// Those with parameters, which `options` holds or leaves at their defaults.
std::optional<op::Unary> function_with(Settings& options, const std::string& name) {
  if (name == "elu") return {{Function::kElu, options.number("alpha", 1), 1}};
  if (name == "gelu")
    return {{options.flag("approximate", false) ? Function::kGeluTanh : Function::kGelu}};
  if (name == "leaky_relu")
    return {
        {Function::kLeakyRelu, options.number(options.either("negative_slope", "alpha"), 0.2F)}};
  if (name != "threshold") return {};
  return {
      {Function::kThreshold, options.number("threshold", 0), options.number("default_value", 0)}};
}

Value composed(Settings& options, const std::string& name, Value x) {
  const auto above = [](float limit, Value y) { return map({Function::kThreshold, limit, 0}, y); };
  const auto axes = [&] { return options.has("axis") ? options.integers("axis") : Axes{-1}; };
  if (name == "softmax") return softmax(x, axes());
  if (name == "log_softmax") return log_softmax(x, axes());
  if (name == "sparsemax") return sparsemax(x, options.integer("axis", -1));
  if (name == "mish") return mish(x);
  if (name == "log_sigmoid") return -map({Function::kSoftplus}, -x);
  if (name == "tanh_shrink") return x - map({Function::kTanh}, x);
  if (name == "squareplus") return (x + power(x * x + options.number("b", 4), 0.5F)) * 0.5F;
  if (name == "sparse_plus")
    return power(map({Function::kHardSigmoid, 0.5F, 0.5F}, x), 2) + relu(x + -1);
  if (name == "soft_shrink" || name == "hard_shrink") {
    const float limit = options.number("threshold", 0.5F);
    if (limit < 0) refuse("its threshold is {}; make it positive", limit);
    return name == "soft_shrink" ? x - map({Function::kClamp, -limit, limit}, x)
                                 : above(limit, x) - above(limit, -x);
  }
  if (name == "glu") {
    const Values halves = split_evenly(x, options.integer("axis", -1), 2);
    return halves[0] * map({Function::kLogistic}, halves[1]);
  }
  refuse("its activation {} is not supported; use one of Keras's own", literal(name));
}

Value activated(Call& call, Settings& options, const std::string& name, Value x) {
  if (name == "celu") {
    const float alpha = options.number("alpha", 1);
    if (!(alpha > 0)) refuse("its alpha is {}; make it positive", alpha);
    return map({Function::kElu, 1, alpha}, x * (1 / alpha));
  }
  if (const auto function = function_with(options, name)) return map(*function, x);
  const std::optional<op::Unary> function = function_named(name, call.context().keras_version);
  return function ? map(*function, x) : composed(options, name, x);
}

/// Its name is that of the activation. To Keras 3, no axis means all of them.
Values read_function(Call& call) {
  const std::string name =
      snake_case(call.layer().kind().substr(call.layer().kind().rfind('.') + 1));
  const Value x = call.x();
  if (call.is_keras_3() && !call.has("axis") && (name == "softmax" || name == "log_softmax"))
    return {reshape(composed(call, name, reshape(x, {kOpen})), x->shape)};
  return {activated(call, call, name, x)};
}

Values read_softmax(Call& call) {
  if (call.is_keras_3() && !call.has("axis") && call.x()->size() != call.x().dim(-1))
    refuse("an axis of None, which includes the batch, is not supported; name the axes");
  const Axes axes = call.has("axis") ? call.integers("axis") : Axes{-1};
  const bool is_robust = call.flag("robust_masking", false) || call.is_keras_3();
  if (!call.has("mask")) return {softmax(call.x(), axes)};
  Value mask = call.x("mask");
  if (is_robust) mask = compare(Relation::kGreater, mask, constant_like(mask, 0.5F));
  const Value y = masked_softmax(call.x(), mask, axes);
  return {call.is_keras_3() ? y * mask : y};
}

/// The name of a function. Nothing, if the option holds a layer.
std::optional<std::string> name_in(Call& call, const std::string& key,
                                   const std::string& otherwise) {
  const Json* const option = call.find(key);
  if (option == nullptr || option->is_string()) return call.text(key, otherwise);
  if (option->at("class_name") != "function") return {};
  const std::string name = option->at("config");
  const std::string module = Settings(*option).text("module", "") + ".";
  const auto is_within = [&](const char* package) { return module.rfind(package, 0) == 0; };
  // Only there is the approximation the default.
  if (name == "gelu" && (is_within("keras.ops.") || is_within("keras.src.ops.")))
    return "gelu_tanh";
  if (is_within("keras.") || is_within("tf_keras.") || is_within("tensorflow.")) return name;
  refuse("its {} {} is Python code, which Kilonet never runs; use one of Keras's own", key,
         literal(name));
}

/// Below the threshold it falls with the slope. Only a max_value also clamps it at 0.
Values read_relu(Call& call) {
  const float slope = call.number("negative_slope", 0);
  const float threshold = call.number("threshold", 0);
  const float most = call.number("max_value", INFINITY);
  const Value x = call.x();
  if (slope != 0 && threshold == 0 && most == INFINITY)
    return {map({Function::kLeakyRelu, slope}, x)};
  const Value passed = threshold == 0 ? x : map({Function::kThreshold, threshold, 0}, x);
  const Value upper =
      threshold < 0 && most == INFINITY ? passed : map({Function::kClamp, 0, most}, passed);
  return {slope == 0 ? upper : upper - relu(-x + threshold) * slope};
}

Values read_leaky_relu(Call& call) {
  return {map({Function::kLeakyRelu, call.number("negative_slope", call.number("alpha", 0.3F))},
              call.x())};
}

/// The shape of the slopes already tells the shared axes.
Values read_prelu(Call& call) {
  call.find("shared_axes");
  return {combine({op::Binary::Kind::kPrelu}, call.x(), call.weight())};
}

}  // namespace

Value activate(Call& call, Value x) {
  const std::optional<std::string> name = name_in(call, "activation", "linear");
  if (!name) {
    KerasLayer layer = parse_layer(*call.find("activation"));
    layer.source.index = call.layer().source.index;
    return call.real(call_layer(layer, {{x}}, call.context()).front());
  }
  const Json none = Json::object();
  Settings defaults(none);
  return activated(call, defaults, *name, x);
}

Value masked_softmax(Value x, Value mask, const Axes& axes) {
  constexpr float kFarBelow = -1e9F;
  return softmax(x + (constant_like(mask, 1) - mask) * kFarBelow, axes);
}

op::Unary gate_function(Call& call, const std::string& key, const std::string& otherwise) {
  const std::string name = name_in(call, key, otherwise).value_or("a layer");
  if (const auto function = function_named(name, call.context().keras_version)) return *function;
  refuse("its {} {} is not supported in a recurrent layer; use tanh, sigmoid or relu", key,
         literal(name));
}

KerasEntries keras_activations() {
  return {
      {"Activation", [](Call& c) { return Values{activate(c, c.x())}; }, "Keras's own"},
      {"ELU",
       [](Call& c) {
         return Values{map({Function::kElu, c.number("alpha", 1), 1}, c.x())};
       }},
      {"LeakyReLU", read_leaky_relu},
      {"PReLU", read_prelu},
      {"ReLU ops.ReLU", read_relu},
      {"Softmax", read_softmax, "", "mask"},
      {"ops.Celu ops.Elu ops.Gelu ops.Glu ops.HardShrink ops.HardSigmoid ops.HardSilu ops.HardTanh "
       "ops.LeakyRelu ops.LogSigmoid ops.LogSoftmax ops.Relu ops.Relu6 ops.Selu "
       "ops.Sigmoid ops.Silu ops.SoftShrink ops.Softmax ops.Softplus ops.Softsign ops.SparsePlus "
       "ops.SparseSigmoid ops.Sparsemax ops.Squareplus ops.Tanh ops.TanhShrink ops.Threshold "
       "tf.math.sigmoid tf.math.softplus tf.math.tanh tf.nn.elu tf.nn.gelu tf.nn.leaky_relu "
       "tf.nn.log_softmax tf.nn.relu tf.nn.relu6 tf.nn.selu tf.nn.silu tf.nn.softmax "
       "tf.nn.softsign tf.nn.swish tf.raw_ops.Relu tf.raw_ops.Relu6 tf.raw_ops.Sigmoid "
       "tf.raw_ops.Softmax tf.raw_ops.Tanh",
       read_function},
      {"ThresholdedReLU",
       [](Call& c) {
         return Values{map({Function::kThreshold, c.number("theta", 1), 0}, c.x())};
       }},
  };
}

}  // namespace kilonet::compiler

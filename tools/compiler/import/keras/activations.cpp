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

Value composed(const std::string& name, Value x) {
  const auto above = [](float limit, Value y) { return map({Function::kThreshold, limit, 0}, y); };
  if (name == "softmax") return softmax(x, {-1});
  if (name == "log_softmax") return log_softmax(x, {-1});
  if (name == "mish") return mish(x);
  if (name == "log_sigmoid") return -map({Function::kSoftplus}, -x);
  if (name == "tanh_shrink") return x - map({Function::kTanh}, x);
  if (name == "soft_shrink") return x - map({Function::kClamp, -0.5F, 0.5F}, x);
  if (name == "hard_shrink") return above(0.5F, x) - above(0.5F, -x);
  if (name == "squareplus") return (x + power(x * x + 4, 0.5F)) * 0.5F;
  if (name == "sparse_plus")
    return power(map({Function::kHardSigmoid, 0.5F, 0.5F}, x), 2) + relu(x + -1);
  if (name == "glu") {
    const Values halves = split_evenly(x, -1, 2);
    return halves[0] * map({Function::kLogistic}, halves[1]);
  }
  refuse("its activation {} is not supported; use one of Keras's own", literal(name));
}

/// The name of a function. Nothing, if the option holds a layer.
std::optional<std::string> name_in(Call& call, const std::string& key,
                                   const std::string& otherwise) {
  const Json* const option = call.find(key);
  if (option == nullptr || option->is_string()) return call.text(key, otherwise);
  if (option->at("class_name") != "function") return {};
  const std::string name = option->at("config");
  if (Settings(*option).text("module", "").find("keras.") != std::string::npos) return name;
  refuse("its {} {} is Python code, which Kilonet never runs; use one of Keras's own", key,
         literal(name));
}

/// Below the threshold it falls with the slope.
Values read_relu(Call& call) {
  const float slope = call.number("negative_slope", 0);
  const float threshold = call.number("threshold", 0);
  const float most = call.number("max_value", INFINITY);
  const Value x = call.x();
  if (slope != 0 && threshold == 0 && most == INFINITY)
    return {map({Function::kLeakyRelu, slope}, x)};
  const Value upper = map({Function::kClamp, 0, most},
                          threshold == 0 ? x : map({Function::kThreshold, threshold, 0}, x));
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
    return call_layer(layer, {{x}}, call.context()).front();
  }
  const std::optional<op::Unary> function = function_named(*name, call.context().keras_version);
  return function ? map(*function, x) : composed(*name, x);
}

op::Unary gate_function(Call& call, const std::string& key, const std::string& otherwise) {
  const std::string name = name_in(call, key, otherwise).value_or("a layer");
  if (const auto function = function_named(name, call.context().keras_version)) return *function;
  refuse("its {} {} is not supported in a recurrent layer; use tanh, sigmoid or relu", key,
         literal(name));
}

std::vector<KerasEntry> keras_activations() {
  return {
      {"Activation", [](Call& c) { return Values{activate(c, c.x())}; },
       "Keras's own, but sparsemax and threshold"},
      {"ELU",
       [](Call& c) {
         return Values{map({Function::kElu, c.number("alpha", 1), 1}, c.x())};
       }},
      {"LeakyReLU", read_leaky_relu},
      {"PReLU", read_prelu},
      {"ReLU", read_relu},
      {"Softmax",
       [](Call& c) {
         return Values{softmax(c.x(), c.has("axis") ? c.integers("axis") : Axes{-1})};
       }},
      {"ThresholdedReLU",
       [](Call& c) {
         return Values{map({Function::kThreshold, c.number("theta", 1), 0}, c.x())};
       }},
  };
}

}  // namespace kilonet::compiler

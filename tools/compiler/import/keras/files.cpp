// The two files that Keras saves: .h5, and the zip archive .keras.
#include "import/formats.hpp"
#include "import/keras/call.hpp"
#include "import/keras/models.hpp"
#include "support/archive.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kRemedy = "save the whole model with model.save()";

std::string read_member(const std::string& archive_bytes, const char* name, std::size_t most) {
  const Archive archive = Archive::in_memory(archive_bytes);
  const auto members = archive.members();
  if (members.count(name) == 0)
    refuse("this archive has no {}, so it is no Keras model; {}, or export it to ONNX", name,
           kRemedy);
  return archive.read(name, most);
}

/// Python writes Infinity and NaN, which JSON lacks. These numbers, which no float holds, take
/// their places.
constexpr double kForInfinity = 1e99;
constexpr double kForNan = 7e77;

std::string in_strict_json(const std::string& text) {
  std::string strict;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size();) {
    const bool is_nan = !is_quoted && text.compare(i, 3, "NaN") == 0;
    const bool is_infinity = !is_quoted && text.compare(i, 8, "Infinity") == 0;
    const std::size_t length = is_nan ? 3 : is_infinity ? 8 : text[i] == '\\' ? 2 : 1;
    if (text[i] == '"') is_quoted = !is_quoted;
    strict += is_nan || is_infinity ? fmt::format("{}", is_nan ? kForNan : kForInfinity)
                                    : text.substr(i, length);
    i += length;
  }
  return strict;
}

Json parse_json(const std::string& text) {
  if (text.size() > kMostTextBytes)
    refuse("its configuration is over {} MiB; use a smaller model", kMostTextBytes / kMebibyte);
  const auto visit = [](int depth, Json::parse_event_t /*event*/, Json& value) {
    if (depth > kDeepestJson)
      refuse("its configuration nests over {} deep; the file is damaged", kDeepestJson);
    if (value.is_number_float() && value == kForNan) value = NAN;
    return true;
  };
  return Json::parse(in_strict_json(text), visit);
}

void check_support(const KerasLayer& layer, LayerRefusals& refusals) {
  refusals.attempt(describe(layer.source), [&] {
    if (layer.kind() == "Lambda" || layer.is_custom) {
      refuse("it is Python code, which Kilonet never runs; replace it by what `kilonet ops` lists");
    }
    if (layer.kind() == "Masking") refuse("masks are not supported; remove the layer");
    if (layer.is_model() || layer.kind() == "InputLayer" || find_entry(layer) != nullptr) return;
    if (layer.is_operator)
      refuse("this function is not supported; replace it by what `kilonet ops` lists");
    refuse("not supported; replace it by what `kilonet ops` lists");
  });
  for (const KerasLayer& child : layer.children) check_support(child, refusals);
}

Value add_input(const KerasLayer& layer, const KerasLayer& model, ModelFile& file,
                KerasContext& context) {
  Settings settings(*layer.config);
  Shape shape = settings.input_shape();
  if (shape.empty()) shape = Settings(*model.config).integers("build_input_shape");
  if (shape.empty()) refuse("the file gives it no shape; start the model with keras.Input");
  const std::string type =
      layer.kind() == "InputLayer" ? settings.text("dtype", "float32") : "float32";
  Tensor input = {layer.source.name, ElementType::kFloat32, shape, {}, {}};
  input.alias = port_key(model, "input_layers", context.builder.graph().inputs.size());
  input.shape = file.fix_input(input);
  static const std::map<std::string, ElementType> types = {
      {"bool", ElementType::kUint8},  {"float32", ElementType::kFloat32},
      {"int8", ElementType::kInt8},   {"int16", ElementType::kInt16},
      {"int32", ElementType::kInt32}, {"int64", ElementType::kInt64},
      {"uint8", ElementType::kUint8}};
  if (types.count(type) == 0)
    refuse("its type {} is not supported; use float32 or int32", literal(type));
  input.type = types.at(type);
  if (bytes_of(input.type) < 4) input.scaling.scales = {1};
  context.builder.begin(layer.source);
  const Value computable = context.builder.add_input(input);
  const Value port = {context.builder, context.builder.graph().inputs.back()};
  if (input.type == ElementType::kInt64) context.computable.emplace(port.id(), computable);
  if (type == "uint8") context.bytes.insert(port.id());
  return port;
}

/// As "layer/1" for layer.get_weights()[1]. `count` is of the layer's weights so far.
void mark_weights(KerasLayer& part, const std::string& layer, int& count) {
  for (Tensor& weight : part.weights) weight.mark_as_stored(fmt::format("{}{}", layer, count++));
  part.bias_name = fmt::format("{}{}", layer, count);
  for (KerasLayer& child : part.children) {
    int own = 0;
    part.is_model() ? mark_weights(child, layer + child.source.name + "/", own)
                    : mark_weights(child, layer, count);
  }
  if (part.is_model() || part.children.size() < 2) return;
  // The next number is that of another child's weight.
  for (std::size_t i = 0; i < part.children.size(); ++i)
    part.children[i].bias_name = fmt::format("{}bias{}", layer, i);
}

/// `load` gives the layers their weights.
template <typename Load>
Graph import_keras(ModelFile& file, const std::string& configuration, int keras_version,
                   Load load) {
  const Json description = parse_json(configuration);
  KerasLayer model = parse_layer(description);
  Builder builder(file.budget(), file.trained_layers());
  KerasContext context = {builder, keras_version};
  check_support(model, context.refusals);
  context.refusals.throw_if_any();
  if (!model.is_model()) refuse("it holds one layer, and no model; {}", kRemedy);
  load(model);
  int count = 0;
  mark_weights(model, "", count);

  Values inputs;
  for (const KerasLayer* layer : input_layers(model)) {
    inputs.push_back(concerning("input " + literal(layer->source.name),
                                [&] { return add_input(*layer, model, file, context); }));
  }
  Values outputs;
  context.refusals.attempt("the model", [&] { outputs = call_layer(model, {inputs}, context); });
  context.refusals.throw_if_any();
  const std::vector<std::string> names = output_names(model, outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    concerning("output " + literal(names[i]), [&] {
      builder.add_output(outputs[i], names[i], port_key(model, "output_layers", i));
    });
  return builder.finish();
}

int major_of(const std::string& version) {
  if (version.rfind("2.", 0) == 0) return 2;
  if (version.rfind("3.", 0) == 0) return 3;
  refuse("Keras {} is not supported; save the model with Keras 2 or 3", literal(version));
}

}  // namespace

Graph import_keras_h5(ModelFile& file) {
  const Hdf5File h5(file.bytes(), file.budget());
  const std::vector<std::string> configuration = h5.strings("/", "model_config");
  const std::vector<std::string> version = h5.strings("/", "keras_version");
  if (configuration.empty() || version.empty())
    refuse("it holds weights at most, and no model; {}", kRemedy);
  const int major = major_of(version[0]);
  return with_json([&] {
    return import_keras(file, configuration[0], major,
                        [&](KerasLayer& model) { load_h5_weights(model, h5, major); });
  });
}

Graph import_keras_archive(ModelFile& file) {
  const std::string configuration = read_member(file.bytes(), "config.json", kMostTextBytes);
  const Hdf5File h5(read_member(file.bytes(), "model.weights.h5", kMostModelBytes), file.budget());
  return with_json([&] {
    const int major = major_of(
        parse_json(read_member(file.bytes(), "metadata.json", kMostTextBytes)).at("keras_version"));
    return import_keras(file, configuration, major,
                        [&](KerasLayer& model) { load_archive_weights(model, h5); });
  });
}

}  // namespace kilonet::compiler

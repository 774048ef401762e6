// The two files that Keras saves: .h5, and the zip archive .keras.
#include "import/formats.hpp"
#include "import/keras/call.hpp"
#include "import/keras/models.hpp"
#include "support/archive.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kRemedy = "save the whole model with model.save()";

std::string read_member(const std::string& archive_bytes, const char* name) {
  const Archive archive = Archive::in_memory(archive_bytes);
  const auto members = archive.members();
  if (members.count(name) == 0)
    refuse("this archive has no {}, so it is no Keras model; {}, or export it to ONNX", name,
           kRemedy);
  if (members.at(name) > (1 << 30)) refuse("its {} is over 1 GiB; use a smaller model", name);
  return archive.open(name)(members.at(name) + 1);
}

Json parse_json(const std::string& text) {
  static constexpr int kDeepest = 256;
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepest)
      refuse("its configuration nests over {} deep; the file is damaged", kDeepest);
    return true;
  });
}

void check_support(const KerasLayer& layer, LayerRefusals& refusals) {
  refusals.attempt(describe(layer.source), [&] {
    if (layer.kind() == "Lambda" || layer.is_custom) {
      refuse("it is Python code, which Kilonet never runs; replace it by what `kilonet ops` lists");
    }
    if (layer.kind() == "Masking") refuse("masks are not supported; remove the layer");
    if (layer.is_model() || layer.kind() == "InputLayer" || find_entry(layer) != nullptr) return;
    if (layer.is_operator)
      refuse("this keras.ops function is not supported; use a layer that `kilonet ops` lists");
    refuse("not supported; replace it by what `kilonet ops` lists");
  });
  for (const KerasLayer& child : layer.children) check_support(child, refusals);
}

/// Keras casts an integer input to float in its first layer.
Value add_input(const KerasLayer& layer, const KerasLayer& model, ModelFile& file,
                Builder& builder) {
  Settings settings(*layer.config);
  Shape shape =
      settings.integers(settings.has("batch_shape") ? "batch_shape" : "batch_input_shape");
  if (shape.empty()) shape = Settings(*model.config).integers("build_input_shape");
  if (shape.empty()) refuse("the file gives it no shape; start the model with keras.Input");
  const std::string type =
      layer.kind() == "InputLayer" ? settings.text("dtype", "float32") : "float32";
  Tensor input = {
      layer.source.name, ElementType::kFloat32, file.fix_input(layer.source.name, shape), {}, {}};
  if (type == "uint8" || type == "int8") {
    input.type = type == "int8" ? ElementType::kInt8 : ElementType::kUint8;
    input.scaling.scales = {1};
  } else if (type != "float32") {
    refuse("its type {} is not supported; use float32", literal(type));
  }
  builder.begin(layer.source);
  return cast(builder.add_input(input), ElementType::kFloat32);
}

/// As "layer/1" for layer.get_weights()[1]. `count` is of the layer's weights so far.
void mark_weights(KerasLayer& part, const std::string& layer, int& count) {
  for (Tensor& weight : part.weights) weight.mark_as_stored(fmt::format("{}{}", layer, count++));
  for (KerasLayer& child : part.children) {
    int own = 0;
    part.is_model() ? mark_weights(child, layer + child.source.name + "/", own)
                    : mark_weights(child, layer, count);
  }
}

/// `load` gives the layers their weights.
template <typename Load>
Graph import_keras(ModelFile& file, const std::string& configuration, int keras_version,
                   Load load) {
  const Json description = parse_json(configuration);
  KerasLayer model = parse_layer(description);
  Builder builder;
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
                                [&] { return add_input(*layer, model, file, builder); }));
  }
  Values outputs;
  context.refusals.attempt("the model", [&] { outputs = call_layer(model, {inputs}, context); });
  context.refusals.throw_if_any();
  const std::vector<std::string> names = output_names(model, outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) builder.add_output(outputs[i], names[i]);
  return builder.finish();
}

int major_of(const std::string& version) {
  if (version.rfind("2.", 0) == 0) return 2;
  if (version.rfind("3.", 0) == 0) return 3;
  refuse("Keras {} is not supported; save the model with Keras 2 or 3", literal(version));
}

}  // namespace

Graph import_keras_h5(ModelFile& file) {
  const Hdf5File h5(file.bytes());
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
  const std::string configuration = read_member(file.bytes(), "config.json");
  const Hdf5File h5(read_member(file.bytes(), "model.weights.h5"));
  return with_json([&] {
    const int major =
        major_of(parse_json(read_member(file.bytes(), "metadata.json")).at("keras_version"));
    return import_keras(file, configuration, major,
                        [&](KerasLayer& model) { load_archive_weights(model, h5); });
  });
}

}  // namespace kilonet::compiler

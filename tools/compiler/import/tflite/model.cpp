// Verifies a .tflite or .circle file, and walks its first subgraph.
#include <algorithm>

#include "import/formats.hpp"
#include "import/tflite/reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

const tflite::Model& verified_model(const std::string& bytes) {
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    refuse("the file is over 2 GiB; use a smaller model");
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  const bool is_circle = bytes.compare(4, 4, "CIR0") == 0;
  if (!verifier.VerifyBuffer<tflite::Model>(nullptr)) {
    refuse("this {} file is cut short or damaged; export or copy it again",
           is_circle ? "circle" : "TFLite");
  }
  const tflite::Model& model = *tflite::GetModel(bytes.data());
  if (model.version() != 3 && !(is_circle && model.version() == 0))
    refuse("its schema has version {}, not 3; convert it again", model.version());
  if (items(model.subgraphs()).empty()) refuse("it holds no graph; export the model again");
  for (const tflite::Metadata* metadata : items(model.metadata())) {
    if (flatbuffers::GetString(metadata->name()) == "COMPRESSION_METADATA") {
      refuse("its weights are compressed for TFLite Micro; use the model from before that step");
    }
  }
  return model;
}

tflite::OperatorKind kind_of(const tflite::OperatorCode& code) {
  const auto small = static_cast<tflite::OperatorKind>(code.small_kind());
  const bool is_circles = std::min(code.kind(), small) < tflite::OperatorKind::ADD;
  return is_circles ? std::min(code.kind(), small) : std::max(code.kind(), small);
}

std::string name_of(const tflite::OperatorCode& code) {
  if (kind_of(code) == tflite::OperatorKind::CUSTOM) {
    return "CUSTOM " + flatbuffers::GetString(code.custom_name());
  }
  const std::string name = tflite::EnumNameOperatorKind(kind_of(code));
  return name.empty() ? fmt::format("operator {}", static_cast<int>(kind_of(code))) : name;
}

std::vector<Entry> all_entries() {
  std::vector<Entry> entries;
  for (const auto list : {tflite_layers, tflite_functions, tflite_moves}) {
    for (const Entry& entry : list()) entries.push_back(entry);
  }
  return entries;
}

const char* remedy_for(tflite::OperatorKind kind) {
  using Kind = tflite::OperatorKind;
  if (kind == Kind::SPACE_TO_BATCH_ND || kind == Kind::BATCH_TO_SPACE_ND)
    return "convert the model with a batch size of 1";
  if (kind == Kind::WHILE || kind == Kind::VAR_HANDLE) return "give Kilonet the Keras or ONNX file";
  if (kind == Kind::CUSTOM)
    return "if the firmware has a kernel for it, give its name to `kilonet compile --custom`";
  return "replace it by what `kilonet ops` lists";
}

void read_operator(const tflite::OperatorCode& code, const OperatorReader& reader,
                   const ModelFile& file) {
  const tflite::OperatorKind kind = kind_of(code);
  const std::string name = flatbuffers::GetString(code.custom_name());
  const std::vector<std::string>& allowed = file.custom_names();
  if (kind == tflite::OperatorKind::CUSTOM && std::count(allowed.begin(), allowed.end(), name) != 0)
    return reader.write(reader.custom(name));
  static const std::vector<Entry> entries = all_entries();
  const auto entry =
      std::find_if(entries.begin(), entries.end(), [&](const Entry& e) { return e.kind == kind; });
  if (entry == entries.end()) refuse("not supported; {}", remedy_for(kind));
  reader.write(entry->read(reader));
}

void read_operators(const ModelFile& file, const tflite::Model& model, TfliteTensors& tensors,
                    Builder& builder, LayerRefusals& refusals) {
  const std::vector<const tflite::OperatorCode*> codes = items(model.operator_codes());
  int index = 0;
  for (const tflite::Operator* source : items(model.subgraphs()->Get(0)->operators())) {
    if (source->code() >= codes.size())
      refuse("layer {} has no operator; the file is damaged", index);
    const tflite::OperatorCode& code = *codes[source->code()];
    const std::vector<int> outputs = items(source->outputs());
    const SourceLayer layer = {index++, name_of(code),
                               outputs.empty() ? "" : tensors.name_at(outputs[0])};
    builder.begin(layer);
    if (refusals.attempt(describe(layer), [&] {
          read_operator(code, {*source, tensors, builder}, file);
        }))
      continue;
    for (const int output : outputs) tensors.give_up(output);
  }
}

void require_port_type(const Tensor& tensor) {
  require_type(tensor, {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16,
                        ElementType::kInt32, ElementType::kFloat32});
}

}  // namespace

Graph import_tflite(ModelFile& file) {
  const tflite::Model& model = verified_model(file.bytes());
  const tflite::Subgraph& subgraph = *model.subgraphs()->Get(0);
  Builder builder;
  TfliteTensors tensors(file.bytes(), subgraph, builder);
  LayerRefusals refusals;
  for (const int index : items(subgraph.inputs())) {
    const bool read = refusals.attempt("input " + literal(tensors.name_at(index)), [&] {
      Tensor input = tensors.stated(index);
      require_port_type(input);
      input.shape = file.fix_input(input.name, input.shape);
      tensors.write(index, builder.add_input(input));
    });
    if (!read) tensors.give_up(index);
  }
  read_operators(file, model, tensors, builder, refusals);
  refusals.throw_if_any();
  for (const int index : items(subgraph.outputs())) {
    concerning("output " + literal(tensors.name_at(index)), [&] {
      require_port_type(tensors.stated(index));
      builder.add_output(tensors.value_of(index), tensors.name_at(index));
    });
  }
  return builder.finish();
}

void list_tflite_operators(std::vector<SupportedOperator>& list) {
  for (const Entry& entry : all_entries())
    list.push_back({"tflite", tflite::EnumNameOperatorKind(entry.kind), entry.scope});
}

}  // namespace kilonet::compiler

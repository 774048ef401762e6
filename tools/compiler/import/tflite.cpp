// Verifies a .tflite file, and walks its first subgraph.
#include <algorithm>

#include "import/import.hpp"
#include "import/tflite_reader.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

const tflite::Model& verified_model(const std::string& bytes) {
  constexpr std::size_t kHeadBytes = 8;
  if (bytes.empty()) refuse("the file is empty; export or copy the model again");
  if (bytes.size() < kHeadBytes || !tflite::ModelBufferHasIdentifier(bytes.data())) {
    refuse("this is not a TFLite model; convert it to a .tflite file with int8 quantisation");
  }
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    refuse("the file is over 2 GiB; use a smaller model");
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (!tflite::VerifyModelBuffer(verifier)) {
    refuse("this TFLite file is cut short or damaged; export or copy it again");
  }
  const tflite::Model& model = *tflite::GetModel(bytes.data());
  if (model.version() != 3)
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
  return std::max(code.kind(), static_cast<tflite::OperatorKind>(code.small_kind()));
}

std::string name_of(const tflite::OperatorCode& code) {
  if (kind_of(code) == tflite::OperatorKind::CUSTOM) {
    return "CUSTOM " + literal(flatbuffers::GetString(code.custom_name()));
  }
  const std::string name = tflite::EnumNameOperatorKind(kind_of(code));
  return name.empty() ? fmt::format("operator {}", static_cast<int>(kind_of(code))) : name;
}

void read_operators(const tflite::Model& model, TfliteTensors& tensors, Graph& graph) {
  const std::vector<const tflite::OperatorCode*> codes = items(model.operator_codes());
  std::set<TensorId> known;
  LayerRefusals refusals;
  for (const tflite::Operator* source : items(model.subgraphs()->Get(0)->operators())) {
    const auto index = static_cast<int>(graph.nodes.size());
    if (source->code() >= codes.size())
      refuse("layer {} has no operator; the file is damaged", index);
    const tflite::OperatorCode& code = *codes[source->code()];
    const std::vector<int> outputs = items(source->outputs());
    Node& node = graph.nodes.emplace_back();
    node.source = {index, name_of(code), outputs.empty() ? "" : tensors.name_at(outputs[0])};
    refusals.attempt(describe(node.source), [&] {
      const ReadOperator read = find_operator(kind_of(code));
      if (read == nullptr) refuse("not supported; replace it by what `kilonet ops` lists");
      OperatorReader reader(*source, tensors, known, node);
      node.operation = read(reader);
    });
  }
  refusals.throw_if_any();
}

}  // namespace

Graph import_tflite(const std::string& bytes) {
  const tflite::Model& model = verified_model(bytes);
  const tflite::Subgraph& subgraph = *model.subgraphs()->Get(0);
  Graph graph;
  TfliteTensors tensors(bytes, subgraph, graph);
  read_operators(model, tensors, graph);

  const auto port = [&](TensorId id) {
    require_type(tensors[id], {ElementType::kInt8, ElementType::kUint8, ElementType::kFloat32});
    return id;
  };
  for (const int index : items(subgraph.inputs())) {
    graph.inputs.push_back(concerning("input " + literal(tensors.name_at(index)),
                                      [&] { return port(tensors.input_id_of(index)); }));
  }
  for (const int index : items(subgraph.outputs())) {
    graph.outputs.push_back(concerning("output " + literal(tensors.name_at(index)),
                                       [&] { return port(tensors.id_of(index)); }));
  }
  return graph;
}

}  // namespace kilonet::compiler

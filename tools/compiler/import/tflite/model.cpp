// Verifies a .tflite or .circle file, and reads its inputs and outputs.
#include <algorithm>

#include "graph/logic.hpp"
#include "import/formats.hpp"
#include "import/tflite/subgraphs.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

const tflite::Model& verified_model(const std::string& bytes) {
  static_assert(kMostModelBytes < FLATBUFFERS_MAX_BUFFER_SIZE);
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

void require_port_type(const Tensor& tensor) {
  if (tensor.is_index()) return;
  require_type(tensor, {ElementType::kInt8, ElementType::kUint8, ElementType::kInt16,
                        ElementType::kInt32, ElementType::kFloat32});
}

}  // namespace

Graph import_tflite(ModelFile& file) {
  const tflite::Model& model = verified_model(file.bytes());
  const tflite::Subgraph& subgraph = *model.subgraphs()->Get(0);
  Builder builder(file.budget());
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
  SubgraphReader(file, builder).read_main(tensors, refusals);
  for (const int index : items(subgraph.outputs())) {
    concerning("output " + literal(tensors.name_at(index)), [&] {
      require_port_type(tensors.stated(index));
      builder.add_output(as_output(tensors.value_of(index), tensors.stated(index)),
                         tensors.name_at(index));
    });
  }
  return builder.finish();
}

}  // namespace kilonet::compiler

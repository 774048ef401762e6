#include "driver/pipeline.hpp"
#include "driver/verbs.hpp"
#include "emit/nnfw.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

std::vector<File> nnfw_files(const Request& request, Diagnostics& diagnostics) {
  constexpr int kBatchOfOnertMicro = 32;
  const ModelFile file = concerning(request.model, [&] { return ModelFile(request.model, {}); });
  if (!file.is_flatbuffer())
    refuse("{}: nnfw loads .circle and .tflite files; convert the model to one", request.model);
  Request settled = request;
  settled.train.adds_biases = false;  // A session stores its weights in the file's tensors.
  settled.schedule.keep_io = false;   // It works on a copy of each sample.
  const Imported imported = import_for(settled);
  if (imported.options.source_hash != file.hash()) {
    refuse(
        "{}: nnfw runs a file's first subgraph, and this signature runs another; give --signature "
        "the first one, or convert this one alone",
        request.model);
  }
  if (!imported.graph.states.empty()) {
    refuse("{}: nnfw takes samples in any order, and its state would carry between them; {}",
           request.model, imported.carries_unasked ? "add --stateless" : "drop --state");
  }
  if (!imported.training->metadata)
    settled.train.batch_size = request.train.batch_size.value_or(kBatchOfOnertMicro);
  const Program program = compile_model(imported, settled, diagnostics).program;
  const std::string source = concerning(request.model, [&] {
    return emit_nnfw({file.bytes(), imported.graph, *program.head, request.train},
                     imported.options);
  });
  const std::string& name = imported.options.name;
  return {{name + ".hpp", emit_header(program, imported.options)}, {name + "_nnfw.cpp", source}};
}

}  // namespace kilonet::compiler

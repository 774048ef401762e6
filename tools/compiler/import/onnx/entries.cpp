// Finds the reader of an operator.
#include "import/formats.hpp"
#include "import/onnx/reader.hpp"

namespace kilonet::compiler {

const std::map<std::string, OnnxEntry>& onnx_operators() {
  static const auto kOperators = [] {
    std::map<std::string, OnnxEntry> operators;
    for (const auto list :
         {onnx_attention, onnx_constants, onnx_control, onnx_convolutions, onnx_functions,
          onnx_indexing, onnx_logic, onnx_moves, onnx_normalisations, onnx_pools, onnx_products,
          onnx_quantised, onnx_recurrent, onnx_reductions, onnx_resizing, onnx_sequences,
          onnx_spectra}) {
      for (const OnnxEntry& entry : list()) operators.emplace(entry.kind, entry);
    }
    return operators;
  }();
  return kOperators;
}

void list_onnx_operators(std::vector<SupportedOperator>& list) {
  for (const auto& [kind, entry] : onnx_operators()) list.push_back({"onnx", kind, entry.scope});
}

}  // namespace kilonet::compiler

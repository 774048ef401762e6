// What each format's importer offers.
#pragma once

#include <optional>

#include "import/import.hpp"

namespace kilonet::compiler {

Graph import_tflite(ModelFile& file);
Graph import_keras_h5(ModelFile& file);
Graph import_keras_archive(ModelFile& file);

/// Nothing, if the file is no ONNX model. That format has no signature.
std::optional<Graph> import_onnx(ModelFile& file);

void list_tflite_operators(std::vector<SupportedOperator>& list);
void list_keras_layers(std::vector<SupportedOperator>& list);
void list_onnx_operators(std::vector<SupportedOperator>& list);

}  // namespace kilonet::compiler

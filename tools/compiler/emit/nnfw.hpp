#pragma once

#include <string>

#include "emit/header.hpp"
#include "train/head.hpp"

namespace kilonet::compiler {

struct NnfwSource {
  /// The bytes of the .circle or .tflite file.
  const std::string& file;
  /// Its ports are the file's.
  const Graph& graph;
  const Head& head;
  const TrainRequest& request;
};

/// The source that defines the nnfw functions over the model's header. Refuses a model whose
/// trained tensors could not be read from its file as they are.
std::string emit_nnfw(const NnfwSource& source, const HeaderOptions& options);

}  // namespace kilonet::compiler

// A checkpoint's weights as the tensors of the model file.
#pragma once

#include <string>
#include <vector>

#include "train/checkpoint.hpp"
#include "train/parameters.hpp"

namespace kilonet::compiler {

struct LearntTensor {
  /// As the file has it. If the importer computed it, as the trainer has it.
  Tensor stored;
  /// Its place in a TFLite file, or -1.
  int index;
  SourceLayer layer;
  TensorRole role;
  /// In the order of `stored`.
  Floats values;
};

/// Refuses a checkpoint whose tensors are not `parameters`.
std::vector<LearntTensor> learnt_tensors(const Parameters& parameters,
                                         const Checkpoint& checkpoint);

/// A float32 array for each, by its name.
std::string npz_of(const std::vector<LearntTensor>& tensors);

}  // namespace kilonet::compiler

// A checkpoint's weights as the tensors of the model file.
#pragma once

#include <string>
#include <vector>

#include "train/checkpoint.hpp"
#include "train/parameters.hpp"

namespace kilonet::compiler {

struct LearntTensor {
  enum class Kind { kStored, kComputed, kAdded } kind;
  /// As the file has it, or would have it. If the model computes it, as the trainer has it.
  std::shared_ptr<const Tensor> stored;
  /// As in Origin.
  int index;
  SourceLayer layer;
  TensorRole role;
  /// In the order of `stored`.
  Floats values;
};

/// The checkpoint's weights, for all parameters. Refuses a checkpoint of other tensors.
Floats weights_of(const Parameters& parameters, const Checkpoint& checkpoint);

/// An added bias that is still 0 is left out.
std::vector<LearntTensor> learnt_tensors(const Parameters& parameters, const Floats& weights);

/// A float32 array for each, by its name.
std::string npz_of(const std::vector<LearntTensor>& tensors);

}  // namespace kilonet::compiler

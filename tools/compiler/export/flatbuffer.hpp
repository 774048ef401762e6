// Puts learnt tensors back in a .tflite or .circle file, in the numbers that it had.
#pragma once

#include <string>
#include <vector>

#include "evaluate/noise.hpp"
#include "export/ranges.hpp"

namespace kilonet::compiler {

struct RoundedTensor {
  const LearntTensor* tensor;
  std::string type;
  Noise noise;
};

struct ExportedFile {
  std::string bytes;
  /// Of the learnt tensors that the file does not hold as float32.
  std::vector<RoundedTensor> roundings;
};

/// `subgraph` is the one that was imported.
ExportedFile exported(std::string file, std::size_t subgraph,
                      const std::vector<LearntTensor>& tensors,
                      const std::vector<WiderFormat>& formats);

}  // namespace kilonet::compiler

// What training needs of a .circle or .tflite file, beyond its graph.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "import/model_file.hpp"
#include "kilonet/train/options.hpp"

namespace kilonet::compiler {

/// CIRCLE_TRAINING.
struct TrainMetadata {
  TrainOptions options;
  int epochs;
  std::set<int> layers;
};

std::optional<TrainMetadata> metadata_of(const ModelFile& file);

// These are of the file's first subgraph, which nnfw runs.

std::size_t operator_count_of(const std::string& file);
/// Whether the file holds the tensor's data as so many float32 values.
bool stores_floats(const std::string& file, int tensor, std::size_t count);
/// What the device computes in CircleFile::fingerprint, to recognise its model.
std::uint32_t fingerprint_of(const std::string& file, const std::vector<std::uint32_t>& trained);

}  // namespace kilonet::compiler

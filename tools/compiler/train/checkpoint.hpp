#pragma once

#include <optional>
#include <vector>

#include "graph/tensor.hpp"
#include "kilonet/train/learnt.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

struct Checkpoint {
  std::vector<TrainedTensor> tensors;
  Floats weights;
  detail::TrainCounts counts;
};

/// The newest in a file, or in a copy of flash. None if the file is missing or blank.
/// Refuses one of another model than `model_hash`, and any other file.
std::optional<Checkpoint> checkpoint_in(const Path& path, std::uint64_t model_hash);

}  // namespace kilonet::compiler

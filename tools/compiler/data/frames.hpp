#pragma once

#include <cstddef>
#include <string>

#include "data/npy.hpp"
#include "graph/tensor.hpp"

namespace kilonet::compiler {

/// Values for one input of a model, frame after frame.
struct Frames {
  std::size_t count = 0;
  /// Whether they are float32 for an integer input, which has yet to quantise them.
  bool real = false;
  std::string bytes;
};

/// A frame is flat or has the input's shape, apart from axes of size 1.
bool is_frame(const Tensor& input, const std::vector<std::size_t>& shape);
/// An array has a frame to a row, or is one frame.
std::size_t count_frames(const Tensor& input, const std::vector<std::size_t>& shape);

/// Floats are real values; integers are raw, in the input's own type unless it takes whole numbers.
Frames frames_for(const Tensor& input, const Array& array);

}  // namespace kilonet::compiler

#pragma once

#include <cstddef>
#include <string>

#include "data/npy.hpp"
#include "graph/graph.hpp"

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

/// What the numbers of an array stand for.
enum class Meaning {
  kReal,
  /// The input's own integers.
  kRaw,
  /// As a quantised file's runtime has it: floats are real, and the input's own type is raw.
  kByType
};

/// An input of whole numbers, such as indices, takes integers of any type.
Frames frames_for(const Tensor& input, const Array& array, Meaning meaning);

/// For --raw.
void require_integer_input(const Graph& graph);

/// A constant like `input`, with these raw values. Refuses one that its type does not have.
Tensor with_raw_values(Tensor input, const Floats& values);

}  // namespace kilonet::compiler

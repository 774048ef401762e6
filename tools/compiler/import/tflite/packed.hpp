// Constants that a file holds in fewer bytes than their elements take.
#pragma once

#include <string>

#include "import/tflite/tensors.hpp"

namespace kilonet::compiler {

/// The int8 elements of a tensor of 4-bit ones.
std::string from_nibbles(const std::string& bytes, int count);

/// All elements of a sparse tensor, each of `width` bytes.
std::string densified(const std::string& bytes, const tflite::Tensor& source, int width);

}  // namespace kilonet::compiler

// Resizing and detection, in float.
#pragma once

#include "graph/graph.hpp"

namespace kilonet::compiler {

Floats resized(const op::Resize& resize, const Tensor& pictures);
Floats detections(const op::Detect& detect, const Operands& operands);

}  // namespace kilonet::compiler

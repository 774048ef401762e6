// Chooses the library's layer for a node.
#pragma once

#include "schedule/program.hpp"

namespace kilonet::compiler {

Layer lower(const op::Dense& dense, const Operands& operands, Target target);
Layer lower(const op::Conv& conv, const Operands& operands, Target target);
Layer lower(const op::Depthwise& depthwise, const Operands& operands, Target target);

Layer lower(const op::Pool& pool, const Operands& operands);
Layer lower(const op::Mean& mean, const Operands& operands);
Layer lower(const op::Binary& binary, const Operands& operands);
Layer lower(const op::Unary& unary, const Operands& operands);
Layer lower(const op::Pad& pad, const Operands& operands);
Layer lower(const op::Softmax& softmax, const Operands& operands);

/// One picture of a batch.
struct PictureShape {
  int height;
  int width;
  int channels;

  static PictureShape of(const Tensor& batch) {
    return {batch.dims()[1], batch.dims()[2], batch.dims()[3]};
  }

  Shape dims() const { return {height, width, channels}; }
  int pixels() const { return height * width; }
  detail::RowSizes rows() const { return {height, width * channels}; }
};

/// Repeats a layer of one picture over the node's batch.
Layer over_batch(Layer layer, const Operands& operands);

}  // namespace kilonet::compiler

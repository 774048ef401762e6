// Chooses the library's layer for a node.
#pragma once

#include "schedule/layer.hpp"

namespace kilonet::compiler {

/// For any node. A Reshape gives a copy.
Layer lower(const Operands& operands, Tuning tuning);

Layer lower(const op::Dense& dense, const Operands& operands, Tuning tuning);
Layer lower(const op::Conv& conv, const Operands& operands, Tuning tuning);
Layer lower(const op::Depthwise& depthwise, const Operands& operands, Tuning tuning);
Layer lower(const op::Binary& binary, const Operands& operands, Tuning tuning);
Layer lower(const op::Recurrent& recurrent, const Operands& operands, Tuning tuning);

Layer lower(const op::Pool& pool, const Operands& operands);
Layer lower(const op::Reduce& reduce, const Operands& operands);
Layer lower(const op::Softmax& softmax, const Operands& operands);
Layer lower(const op::LayerNorm& normalise, const Operands& operands);
Layer lower(const op::LogSoftmax& softmax, const Operands& operands);
Layer lower(const op::L2Norm& normalise, const Operands& operands);
Layer lower(const op::Resize& resize, const Operands& operands);
Layer lower(const op::Detect& detect, const Operands& operands);
Layer lower(const op::MatMul& product, const Operands& operands);
Layer lower(const op::ArgMax& search, const Operands& operands);
Layer lower(const op::Take& take, const Operands& operands);
Layer lower(const op::Put& put, const Operands& operands);
Layer lower(const op::Unary& unary, const Operands& operands);

Layer lower(const op::Pad& pad, const Operands& operands);
Layer lower(const op::Reshape& reshape, const Operands& operands);
Layer lower(const op::Transpose& transpose, const Operands& operands);
Layer lower(const op::Slice& slice, const Operands& operands);
Layer lower(const op::Gather& gather, const Operands& operands);
Layer lower(const op::Concat& concat, const Operands& operands);
Layer lower(const op::RingPush& remember, const Operands& operands);
Layer lower(const op::RingRead& recall, const Operands& operands);
Layer lower(const op::Custom& custom, const Operands& operands);

/// For one row of a node whose layer has Banding::Way::kEachRow.
Layer lower_one_row(const Operands& operands, Tuning tuning);

/// The layer that reads its input along `walk`.
Layer copy_layer(const Operands& operands, const Walk& walk);

/// A layer of one input, whose tensors it sees with these shapes. Its output overlaps nothing.
Layer simple_layer(const std::string& name, const Operands& operands, const Shape& in,
                   const Shape& out);

/// A layer of one picture, whose output may overlap the rows that it is finished with.
Layer window_layer(const std::string& name, const Operands& operands, const SlidingWindow& window);

/// Repeats a layer of one picture over the node's batch.
Layer over_batch(Layer layer, const Operands& operands);

/// The layer, and then in place the table of a Lookup.
Layer with_table(Layer layer, const Layer& lookup);

/// The layer with a window, reading the ring that a Recall would copy for it.
Layer from_ring(Layer layer, const Operands& recall);

/// The node's fused activation.
Literal bounds_constant(Activation activation, const Tensor& output);

/// For layers that move raw values, where a change of scale would be lost.
void require_same_scaling(const Operands& operands);

}  // namespace kilonet::compiler

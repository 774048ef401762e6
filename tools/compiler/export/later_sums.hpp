// A layer without a bias is often followed by a sum that does a bias's work: the C of a Gemm, an
// Add after a MatMul, or a batch normalisation. What the layer's added bias has learnt can go
// there, so that the model keeps its structure.
#pragma once

#include "export/learnt.hpp"

namespace kilonet::compiler {

/// `parameters` are those of `head`. `imported` is the whole model before it was simplified.
std::vector<LearntTensor> with_biases_in_sums(std::vector<LearntTensor> tensors,
                                              const Parameters& parameters, const Graph& head,
                                              const Graph& imported);

}  // namespace kilonet::compiler

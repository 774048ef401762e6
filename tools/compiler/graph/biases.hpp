// A layer that is trained has a bias that learns. Converters drop a bias of zeros, and exporters
// move one into a later sum, so the file may not show it.
#pragma once

#include "graph/tensor.hpp"

namespace kilonet::compiler {

inline bool is_added_bias(const Tensor& tensor) { return tensor.origin && tensor.origin->is_added; }

/// Zeros with the name, type and shape of `like`. See Origin for `operator_offset`.
Tensor as_added_bias(const Tensor& like, int operator_offset = -1);

}  // namespace kilonet::compiler

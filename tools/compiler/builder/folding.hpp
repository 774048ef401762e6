// What keeps the folding of constants cheap, where a loop or a shared layer asks for it many times.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/graph.hpp"

namespace kilonet::compiler {

/// Numbers that only the same work on the same tensors has. `format` is the one that is asked of
/// the result. None for an operation that is too rare on constants.
std::optional<Integers> folding_key(const Node& node, const std::optional<Tensor>& format);

/// The work of evaluating a node, in values as Budget counts them.
std::int64_t folding_work(const Operands& operands);

/// Whether one may stand for the other.
bool is_same_constant(const Tensor& a, const Tensor& b);

}  // namespace kilonet::compiler

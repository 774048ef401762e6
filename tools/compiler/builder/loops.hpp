// A loop enters the graph round by round, so that its counter is a constant and every pass can work
// on it. The schedule rolls the rounds up again.
#pragma once

#include <functional>

#include "builder/builder.hpp"

namespace kilonet::compiler {

/// Calls `add_round` with 0, 1, ... until it returns false. The nodes that it adds stay those of
/// the builder's layer, and are marked with their round; those of an inner loop with the outer
/// one's.
void add_rounds(Builder& builder, const std::function<bool(int round)>& add_round);

/// The value of a condition. Refuses one that only the device would know.
bool is_true(Value condition);

}  // namespace kilonet::compiler

// Comparisons and choices. A truth value is a real 0 or 1 in any format: floats give floats, and
// integers give whole numbers.
#pragma once

#include "builder/layers.hpp"

namespace kilonet::compiler {

enum class Relation { kLess, kAtMost, kEqual, kUnequal, kAtLeast, kGreater };

/// Integers are compared raw, so give both one scale and zero point.
Value compare(Relation relation, Value a, Value b);

/// Whether it is not 0.
Value truth_of(Value x);

Value logical_not(Value truth);
Value logical_and(Value a, Value b);
Value logical_or(Value a, Value b);

/// `a` where it is true, and else `b`. Both have one format, and all three broadcast.
Value select(Value truth, Value a, Value b);

// Of floats or of whole numbers.

/// -1, 0 or 1.
Value sign(Value x);
Value floor_divide(Value a, Value b);
/// With the sign of `b`, or if it `truncates` of `a`.
Value remainder(Value a, Value b, bool truncates);

/// The value in the type that the file gives an output, where that is int64 or boolean.
Value as_output(Value x, const Tensor& stated);

}  // namespace kilonet::compiler

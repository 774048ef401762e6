// Moves by tensors of indices, and by patterns of them. Indices may be constant or computed; those
// that the device computes are held within their tensor.
#pragma once

#include "builder/moves.hpp"

namespace kilonet::compiler {

/// Whole numbers, clamped to 0 and `high`.
Value held_within(Value x, int high);

/// Indices into `length` values, as gather() takes them, with none negative.
Value from_the_front(Value indices, int length);

/// The last axis of `indices` indexes the first axes of `x`.
Value gather_nd(Value x, Value indices);

/// `x`, but with `updates` where gather_nd() would read.
Value scatter_nd(Value x, Value indices, Value updates);

/// The result has the shape of `indices`, each of which stands for its own place on `axis`.
Value gather_elements(Value x, int axis, Value indices);

/// `x`, but with `part` from the corner `starts` on. The corner moves so that the part fits.
Value update_slice(Value x, Value part, Value starts);

/// What lies beyond the ends of a b c.
enum class Border {
  kEdge,       ///< a a | a b c | c c
  kReflect,    ///< c b | a b c | b a
  kSymmetric,  ///< b a | a b c | c b
  kWrap        ///< b c | a b c | a b
};

Value extend(Value x, int axis, int before, int after, Border border);

/// For pictures. A block's values lie by row, by column and then by channel.
Value space_to_depth(Value x, int block);
Value depth_to_space(Value x, int block);

}  // namespace kilonet::compiler

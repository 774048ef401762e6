// What the passes, the quantiser and training need to know of an operation. traits.cpp states it
// once for each operation, function and kind, and does not build if a statement is missing.
#pragma once

#include <string_view>

#include "graph/operations.hpp"

namespace kilonet::compiler {

struct Traits {
  /// The axes along which an output value depends on other indices of the input than its own.
  enum Reach {
    kElementwise,
    kLastAxis,
    /// Those that its window slides along, and the channels.
    kWindow,
    /// Those that its options name.
    kNamedAxes,
    /// Any of them, for all that a pass may assume.
    kAnyAxis
  };

  /// What it does with its input values.
  enum Effect {
    /// It rearranges values of any type, in an order that the compiler knows.
    kMoves,
    /// The same, by indices that only the device knows.
    kMovesByIndex,
    /// It gives raw values of its input, their average or a constant, in the input's format.
    kKeepsFormat,
    /// It gives one of its operands, which may have different formats.
    kSelects,
    kComputes
  };

  /// The least that the quantiser may give it.
  enum Precision {
    kAny8Bits,
    /// It has no kernel for affine int8, and takes 16 bits in place of that.
    kQ8Bits,
    k16Bits,
    kFloatOnly
  };

  enum Gradient {
    /// It has no backward pass, so no layer before it can be trained.
    kNoGradient,
    kHasGradient,
    /// Of a function whose slope follows from its result, so that its input need not be kept.
    kGradientFromOutput
  };

  enum Continuity {
    kContinuous,
    /// The least change of its inputs can give quite another result.
    kDecides
  };

  /// So that no trait can be left out.
  constexpr Traits(Reach its_reach, Effect its_effect, Precision its_precision,
                   Gradient its_gradient, Continuity its_continuity)
      : reach(its_reach),
        effect(its_effect),
        precision(its_precision),
        gradient(its_gradient),
        continuity(its_continuity) {}

  Reach reach;
  Effect effect;
  Precision precision;
  Gradient gradient;
  Continuity continuity;
};

Traits traits_of(const Operation& operation);

/// That of its struct. For a Unary, a Binary and a Recurrent it is that of the library's type for
/// its function, kind or cell.
std::string_view name_of(const Operation& operation);

/// False if it treats each index of `axis` alone and in the same way. `rank` is its input's.
bool works_along(const Operation& operation, int axis, int rank);

inline bool is_elementwise(const Operation& operation) {
  return traits_of(operation).reach == Traits::kElementwise;
}

/// Whether its output has the format of its inputs, as that of any move has.
bool keeps_format(const Operation& operation);

}  // namespace kilonet::compiler

// The rounds of a loop, and how each operand changes from one to the next.
#pragma once

#include <optional>
#include <vector>

#include "passes/wiring.hpp"

namespace kilonet::compiler {

/// An input of a node, over the rounds.
struct Feeding {
  enum class Way {
    kOwn,       ///< A result of the same round.
    kSame,      ///< One tensor from before the loop.
    kCarried,   ///< A result of the round before. The first round reads `values[0]`.
    kConstants  ///< Another constant in each round.
  } way;
  std::vector<TensorId> values;
};

/// A Slice of one tensor, whose start on `axis` moves by `step` in each round.
struct Advance {
  int axis;
  int step;
};

/// Rounds in a row that differ only in such ways.
struct Rounds {
  /// By round, and then in order.
  std::vector<std::vector<const Node*>> nodes;
  /// By the node's place in its round, and then by its input.
  std::vector<std::vector<Feeding>> feedings = {};
  std::vector<std::optional<Advance>> advances = {};

  int count() const { return static_cast<int>(nodes.size()); }
  std::vector<TensorId> results() const;
};

/// The longest such run of the loop that is this layer of the file. None under three rounds.
std::optional<Rounds> like_rounds(const Wiring& wiring, int layer);

}  // namespace kilonet::compiler

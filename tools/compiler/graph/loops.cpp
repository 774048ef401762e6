#include "graph/loops.hpp"

#include "graph/moves.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

void add_rounds(Builder& builder, const std::function<bool(int round)>& add_round) {
  constexpr int kMostRounds = 4096;
  const SourceLayer loop = builder.source();
  SourceLayer marked = loop;
  for (int round = 0;; ++round) {
    if (round > kMostRounds) refuse("it has over {} rounds; use a shorter loop", kMostRounds);
    marked.round = loop.round.value_or(round);
    builder.begin(marked);
    if (!add_round(round)) break;
  }
  builder.begin(loop);
}

bool is_true(Value condition) {
  if (!condition->data)
    refuse(
        "its condition depends on the model's inputs; make it depend on constants and sizes alone");
  return reshape(condition, {})->floats()[0] != 0;
}

}  // namespace kilonet::compiler

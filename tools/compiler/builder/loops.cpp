#include "builder/loops.hpp"

#include "builder/moves.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {

void add_rounds(Builder& builder, const std::function<bool(int round)>& add_round) {
  const SourceLayer loop = builder.source();
  SourceLayer marked = loop;
  for (int round = 0;; ++round) {
    if (round > kMostLoopRounds)
      refuse_all("it has over {} rounds, or never ends; use a shorter loop",
                 with_commas(kMostLoopRounds));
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

// Finds the reader of an operator.
#include <algorithm>

#include "import/formats.hpp"
#include "import/tflite/reader.hpp"

namespace kilonet::compiler {
namespace {

using Kind = tflite::OperatorKind;

std::vector<TfliteEntry> all_entries() {
  std::vector<TfliteEntry> entries;
  for (const auto list : {tflite_functions, tflite_indexing, tflite_layers, tflite_moves,
                          tflite_pairs, tflite_reductions}) {
    for (const TfliteEntry& entry : list()) entries.push_back(entry);
  }
  return entries;
}

}  // namespace

const TfliteEntry* find_entry(tflite::OperatorKind kind) {
  static const std::vector<TfliteEntry> entries = all_entries();
  const auto entry = std::find_if(entries.begin(), entries.end(),
                                  [&](const TfliteEntry& each) { return each.kind == kind; });
  return entry == entries.end() ? nullptr : &*entry;
}

void list_tflite_operators(std::vector<SupportedOperator>& list) {
  std::vector<TfliteEntry> entries = all_entries();
  // SubgraphReader reads these itself.
  entries.insert(entries.end(),
                 {{Kind::ASSIGN_VARIABLE, nullptr, "any type; becomes state"},
                  {Kind::CALL_ONCE, nullptr, "gives variables constants to start with"},
                  {Kind::IF, nullptr, "a constant condition"},
                  {Kind::READ_VARIABLE, nullptr, "any type; becomes state"},
                  {Kind::VAR_HANDLE, nullptr, "costs nothing"},
                  {Kind::WHILE, nullptr, "a count of rounds that is known at build time"}});
  for (const TfliteEntry& entry : entries)
    list.push_back({"tflite", tflite::EnumNameOperatorKind(entry.kind), entry.scope});
}

}  // namespace kilonet::compiler

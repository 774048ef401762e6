// Finds the reader of a layer.
#include <sstream>

#include "import/formats.hpp"
#include "import/keras/call.hpp"

namespace kilonet::compiler {
namespace {

const std::map<std::string, KerasEntry>& all_entries() {
  static const std::map<std::string, KerasEntry> entries = [] {
    std::map<std::string, KerasEntry> all;
    for (const auto list : {keras_activations, keras_attention, keras_functions, keras_layers,
                            keras_merges, keras_moves, keras_normalisations, keras_rearrangements,
                            keras_recurrent, keras_reductions, keras_resizing}) {
      for (const KerasEntry& entry : list()) {
        for (const std::string& kind : words_of(entry.kinds)) all.emplace(kind, entry);
      }
    }
    return all;
  }();
  return entries;
}

}  // namespace

std::vector<std::string> words_of(const char* text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

/// An operation may share its name with a layer, but not its meaning.
const KerasEntry* find_entry(const KerasLayer& layer) {
  const bool is_operation = layer.is_operator && !layer.is_tensorflow();
  const auto entry = all_entries().find((is_operation ? "ops." : "") + layer.kind());
  return entry == all_entries().end() || layer.is_custom ? nullptr : &entry->second;
}

void list_keras_layers(std::vector<SupportedOperator>& list) {
  for (const auto& [kind, entry] : all_entries()) list.push_back({"keras", kind, entry.scope});
}

}  // namespace kilonet::compiler

// The parts of which the table's rows are made: readers of one value, and where the value goes.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "driver/options/option.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler::option {

template <typename T>
struct Reader {
  OptionType type;
  std::string hint;
  /// Refuses a bad value.
  std::function<T(const std::string&)> read;
};

Reader<bool> flag();
Reader<int> integer(int least, int most = INT32_MAX);
/// Or `word`, which stands for `its_value`.
Reader<int> integer_or(const std::string& word, int its_value, int least, int most = INT32_MAX);
/// As 20000 or 20KiB.
Reader<int> byte_count();
Reader<double> number();
Reader<double> number(double least, double most);
Reader<std::string> text(const std::string& hint = "TEXT", OptionType type = OptionType::kText);
Reader<std::string> text_that(bool (*is_valid)(const std::string&), const std::string& rule);
Reader<std::string> word_of(const std::vector<std::string>& words);

template <typename T>
Reader<T> one_of(const std::vector<std::pair<std::string, T>>& choices) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const Reader<std::string> word = word_of(words);
  return {word.type, word.hint, [=](const std::string& given) {
            return choices[std::find(words.begin(), words.end(), word.read(given)) - words.begin()]
                .second;
          }};
}

/// Calls `take(request, value)`.
template <typename T, typename Take>
OptionBinding calling(const Reader<T>& reader, Take take, bool is_list = false) {
  return {reader.type, reader.hint, is_list,
          [read = reader.read, take](Request& request, const OptionValues& values) {
            for (const std::string& value : values) take(request, read(value));
          }};
}

/// Stores the value in `request.*a.*b`, for the path a, b. A vector there makes the option a list.
template <typename T, typename... Members>
OptionBinding into(const Reader<T>& reader, Members... path) {
  using Field = std::decay_t<decltype((std::declval<Request&>().*....*path))>;
  constexpr bool kIsList = std::is_same_v<Field, std::vector<T>>;
  const auto store = [=](Request& request, const T& value) {
    Field& field = (request.*....*path);
    if constexpr (kIsList) {
      field.push_back(value);
    } else {
      field = value;
    }
  };
  return calling(reader, store, kIsList);
}

/// The rows of the table, by subject.
using Rows = std::vector<Option>;
Rows model_rows();
Rows verb_rows();
Rows features_rows();

/// Appends `rows` under a heading.
void add_group(Rows& table, const char* group, Rows rows);

}  // namespace kilonet::compiler::option

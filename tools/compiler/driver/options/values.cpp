#include "driver/options/values.hpp"

#include <cctype>
#include <charconv>
#include <cstdlib>
#include <map>
#include <optional>
#include <string_view>

namespace kilonet::compiler::option {
namespace {

std::string in_lower_case(std::string word) {
  for (char& letter : word)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

/// Decimal, or hexadecimal after 0x. Leaves in `word` what follows the number.
std::optional<int> take_integer(std::string_view& word) {
  if (word.substr(0, 1) == "+") word.remove_prefix(1);
  const bool is_hexadecimal = word.substr(0, 2) == "0x";
  if (is_hexadecimal) word.remove_prefix(2);
  int value = 0;
  const auto [end, error] =
      std::from_chars(word.data(), word.data() + word.size(), value, is_hexadecimal ? 16 : 10);
  word.remove_prefix(end - word.data());
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

int integer_in(const std::string& word, int least, int most, const std::string& other_choice) {
  std::string_view rest = word;
  const std::optional<int> value = take_integer(rest);
  if (!value || !rest.empty() || *value < least || *value > most)
    refuse("give a whole number from {} to {}{}, not {}", least, most, other_choice, literal(word));
  return *value;
}

double number_in(const std::string& word) {
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  if (word.empty() || *end != '\0') refuse("give a number, as 0.5, not {}", literal(word));
  return value;
}

}  // namespace

Reader<bool> flag() {
  return {OptionType::kFlag, "", [](const std::string& word) {
            static const std::map<std::string, bool> kWords = {
                {"true", true},   {"yes", true}, {"on", true},   {"1", true},
                {"false", false}, {"no", false}, {"off", false}, {"0", false}};
            const auto found = kWords.find(in_lower_case(word));
            if (found == kWords.end()) refuse("{} is neither true nor false", literal(word));
            return found->second;
          }};
}

Reader<int> integer(int least, int most) {
  return {OptionType::kInteger, "INT",
          [=](const std::string& word) { return integer_in(word, least, most, ""); }};
}

Reader<int> integer_or(const std::string& word, int its_value, int least, int most) {
  return {OptionType::kInteger, "INT|" + word, [=](const std::string& given) {
            return given == word ? its_value : integer_in(given, least, most, ", or " + word);
          }};
}

Reader<int> byte_count() {
  return {
      OptionType::kInteger, "SIZE", [](const std::string& word) {
        static const std::map<std::string, int> kShifts = {
            {"", 0},    {"b", 0},   {"k", 10},   {"kb", 10}, {"ki", 10}, {"kib", 10}, {"m", 20},
            {"mb", 20}, {"mi", 20}, {"mib", 20}, {"g", 30},  {"gb", 30}, {"gi", 30},  {"gib", 30}};
        std::string_view unit = word;
        const std::optional<int> count = take_integer(unit);
        if (unit.substr(0, 1) == " ") unit.remove_prefix(1);
        const auto shift = kShifts.find(in_lower_case(std::string(unit)));
        if (!count || shift == kShifts.end() || *count < 1 || *count > INT32_MAX >> shift->second)
          refuse("give a count of bytes from 1 to under 2GiB, as 20000 or 20KiB, not {}",
                 literal(word));
        return *count << shift->second;
      }};
}

Reader<double> number() { return {OptionType::kNumber, "FLOAT", number_in}; }

Reader<double> number(double least, double most) {
  return {OptionType::kNumber, "FLOAT", [=](const std::string& word) {
            const double value = number_in(word);
            if (value >= least && value <= most) return value;
            refuse("give a number from {} to {}, not {}", least, most, literal(word));
          }};
}

Reader<std::string> text(const std::string& hint, OptionType type) {
  return {type, hint, [](const std::string& word) { return word; }};
}

Reader<std::string> text_that(bool (*is_valid)(const std::string&), const std::string& rule) {
  return {OptionType::kText, "TEXT", [=](const std::string& word) {
            if (!is_valid(word)) throw Refusal(rule);
            return word;
          }};
}

Reader<std::string> word_of(const std::vector<std::string>& words) {
  return {OptionType::kText, fmt::format("{{{}}}", fmt::join(words, ",")),
          [=](const std::string& word) {
            if (std::find(words.begin(), words.end(), word) == words.end())
              refuse("give one of {}, not {}", fmt::join(words, ", "), literal(word));
            return word;
          }};
}

}  // namespace kilonet::compiler::option

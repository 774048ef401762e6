#include "data/csv_header.hpp"

#include <strings.h>

#include <algorithm>
#include <regex>

#include "data/csv_fields.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

template <typename Test>
std::optional<std::size_t> only_column(const Fields& header, Test fits) {
  const auto first = std::find_if(header.begin(), header.end(), fits);
  if (first == header.end()) return std::nullopt;
  const auto second = std::find_if(first + 1, header.end(), fits);
  if (second == header.end()) return first - header.begin();
  refuse("its label could be {} or {}; say which with --label-column {} or {}", literal(*first),
         literal(*second), first - header.begin() + 1, second - header.begin() + 1);
}

}  // namespace

bool has(const Fields& fields, bool (*is_wanted)(const std::string&)) {
  return std::any_of(fields.begin(), fields.end(), is_wanted);
}

bool is_number(const std::string& field) { return number_in(field).has_value(); }

bool is_name(const std::string& field) {
  static const std::regex value(
      R"(^([-+.,$'(\[]|\xE2\x88\x92)*\d|^(-*|\?|#?n/?a|null|none|true|false)$)", std::regex::icase);
  return !is_number(field) && !std::regex_search(field.substr(0, 40), value);
}

bool is_label_name(const std::string& field) {
  static const std::regex name("labels?|class|target", std::regex::icase);
  return std::regex_match(field, name);
}

bool is_index_name(const std::string& field) { return field.empty() || field == "Unnamed: 0"; }

bool is_named(const std::string& field, const std::string& name) {
  return strcasecmp(field.c_str(), name.c_str()) == 0;
}

std::optional<std::size_t> label_in(const Fields& header, const std::string& wanted) {
  if (!wanted.empty()) {
    const auto column =
        only_column(header, [&](const auto& field) { return is_named(field, wanted); });
    if (column) return column;
    refuse(
        "no header above it names a column {}; give --label-column a name as the header spells "
        "it, or first, last, none or a column counted from 1",
        literal(wanted));
  }
  if (const auto named = only_column(header, is_label_name)) return named;
  // Beside an x, a y is a coordinate.
  if (has(header, [](const std::string& field) { return is_named(field, "x"); }))
    return std::nullopt;
  return only_column(header, [](const auto& field) { return is_named(field, "y"); });
}

bool counts_up(Fields::const_iterator field, Fields::const_iterator end, int least) {
  if (end - field < least) return false;
  for (int next = *field == "1" ? 1 : 0; field != end; ++field) {
    if (*field != std::to_string(next++)) return false;
  }
  return true;
}

/// Beside a number, two that count up could be chance.
bool counts_up_beside_a_label(const Fields& fields) {
  const auto least = [](const std::string& label) { return is_name(label) ? 2 : 3; };
  return counts_up(fields.begin(), fields.end(), 2) ||
         (!fields.empty() && (counts_up(fields.begin() + 1, fields.end(), least(fields.front())) ||
                              counts_up(fields.begin(), fields.end() - 1, least(fields.back()))));
}

}  // namespace kilonet::compiler

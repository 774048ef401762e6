#include "data/label_column.hpp"

#include <algorithm>
#include <climits>
#include <tuple>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

constexpr std::size_t kMostCodes = 16;
/// In fewer rows, a column may have few values by chance.
constexpr std::size_t kTellingRows = 24;

/// As 10, 20 and 30 may stand for three classes.
bool could_hold_codes(const ColumnTraits& column, int classes) {
  return column.rows >= kTellingRows && column.is_whole && column.varies() &&
         column.values.size() <= std::min<std::size_t>(classes, kMostCodes);
}

/// Two values, where the model has more classes, are as likely a feature that is on or off.
bool could_be_a_flag(const ColumnTraits& column, int classes) {
  return column.rows >= kTellingRows && classes > 2 && column.least == 0 && column.most == 1;
}

/// Some tables count their classes from 1, or from -1.
bool could_hold_classes(const ColumnTraits& column, int classes) {
  return column.is_whole && column.least >= -1 && column.most <= static_cast<float>(classes);
}

/// As the corner of a picture, which has its neighbour's value in every row.
bool is_margin(const ColumnTraits& column, const ColumnTraits& neighbour) {
  return !column.varies() && !neighbour.varies() && column.least == neighbour.least;
}

/// As a time or a row's number does. A few rows may rise by chance.
bool keeps_rising(const ColumnTraits& column) { return column.rises && column.rows >= 5; }

}  // namespace

void ColumnTraits::see(float value) {
  ++rows;
  rises = rises && value > most;
  least = std::min(least, value);
  most = std::max(most, value);
  is_whole = is_whole && value == std::floor(value);
  if (values.size() <= kMostCodes) values.insert(value);
}

std::size_t label_among(const std::vector<ColumnTraits>& columns, int classes) {
  const ColumnTraits& first = columns.front();
  const ColumnTraits& last = columns.back();
  const auto fitting_ends = [&](int most) {
    return std::pair(could_hold_classes(first, most) && !is_margin(first, columns[1]),
                     could_hold_classes(last, most) && !is_margin(last, columns.end()[-2]));
  };
  auto [is_first, is_last] = fitting_ends(classes);
  // The labels need not be this model's, as beside the samples of an embedding.
  if (!is_first && !is_last) std::tie(is_first, is_last) = fitting_ends(INT_MAX);
  const ColumnTraits& label = is_first ? first : last;
  if (classes == 0 || is_first == is_last || could_be_a_flag(label, classes) ||
      could_hold_codes(is_first ? last : first, classes)) {
    refuse(
        "its label could be in the first column or the last; say which with --label-column first "
        "or last{}",
        first.name.empty() ? "" : ", or by its name");
  }
  if (!is_first && keeps_rising(first)) {
    refuse(
        "it has a column too many, which could be a time in the first or a label in the last; "
        "remove the time, or add --label-column last");
  }
  // Only a header gives a label a place between the values.
  const auto rival = std::find_if(columns.begin() + 1, columns.end() - 1, [&](const auto& column) {
    return !column.name.empty() && column.varies() && could_hold_classes(column, classes);
  });
  if (rival != columns.end() - 1) {
    refuse("its label could be {} or {}; say which with --label-column NAME", literal(label.name),
           literal(rival->name));
  }
  return label.index;
}

}  // namespace kilonet::compiler

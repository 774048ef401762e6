// Finds the samples in a CSV file: below a title and a header, and beside a label.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <utility>

#include "data/csv_fields.hpp"
#include "data/rows.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

using Fields = std::vector<std::string>;

/// Whether the fields from `first` on count up from 0 or 1, as pandas names its columns.
bool counts_up(const Fields& fields, std::size_t first) {
  if (fields.size() < first + 2 || (fields[first] != "0" && fields[first] != "1")) return false;
  for (std::size_t i = first; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i - first + (fields[first][0] - '0'))) return false;
  }
  return true;
}

/// What a column has held so far.
struct ColumnTraits {
  std::optional<std::string> first;
  bool varies = false;
  bool names_classes = true;

  void see(const std::string& field) {
    if (!first) first = field;
    varies = varies || field != *first;
    const float value = number_in(field).value_or(0);
    names_classes = names_classes && value >= 0 && value == std::floor(value);
  }
  bool looks_like_labels() const { return varies && names_classes; }
};

class CsvRows {
 public:
  CsvRows(const Path& path, std::vector<std::size_t> widths, const CsvOptions& options)
      : lines_(path), widths_(std::move(widths)), options_(options) {}

  std::optional<DataRow> operator()() {
    while (const std::optional<std::string> line = lines_.next()) {
      if (line->find_first_not_of(" \t,;\"") == std::string::npos) continue;
      if (columns_ == 0) delimiter_ = delimiter_for(*line);
      Fields fields = fields_of(*line, delimiter_);
      if (columns_ == 0 && is_above_the_samples(fields)) {
        header_ = fields;
        continue;
      }
      const std::string place = fmt::format("row {}", lines_.number());
      return concerning(place, [&] {
        if (columns_ == 0) find_columns(fields.size());
        return row_of(fields, place);
      });
    }
    if (columns_ == 0)
      refuse("row {}: the file ends before its first sample; save at least one",
             lines_.number() + 1);
    if (guessed_label_ && last_column_.looks_like_labels() && !first_column_.looks_like_labels()) {
      refuse(
          "its label could be in the first column or the last; say which with --label-column first "
          "or last");
    }
    return std::nullopt;
  }

 private:
  bool is_width(std::size_t count) const {
    return std::count(widths_.begin(), widths_.end(), count) != 0;
  }

  /// Commas within numbers that spaces divide are decimal.
  char delimiter_for(const std::string& line) const {
    const char delimiter = delimiter_of(line);
    const auto fits = [&](char tried) {
      const Fields fields = fields_of(line, tried);
      return (is_width(fields.size()) || is_width(fields.size() - 1)) && number_in(fields.back());
    };
    return !fits(delimiter) && fields_of(line, ' ').size() > 1 && fits(' ') ? ' ' : delimiter;
  }

  /// A sample has at most a label of text. One with more text, but mostly numbers, is a bad sample.
  bool is_above_the_samples(const Fields& fields) const {
    if (options_.header_rows) return static_cast<int>(lines_.number()) <= *options_.header_rows;
    const auto is_text = [](const std::string& field) { return !number_in(field); };
    const std::size_t texts = std::count_if(fields.begin(), fields.end(), is_text);
    if (texts == 0 && counts_up(fields, 0)) {
      refuse(
          "row {} counts up, so it could be a header or a sample; say which with --header-rows {} "
          "or {}",
          lines_.number(), lines_.number(), lines_.number() - 1);
    }
    const bool fits = is_width(fields.size()) || is_width(fields.size() - 1);
    const bool is_short_title = !fits && is_text(fields[0]) && fields.size() <= 8;
    const Fields before_last(fields.begin(), fields.end() - 1);
    return 2 * texts > fields.size() || is_short_title ||
           (texts > 0 && (counts_up(fields, texts) || counts_up(before_last, texts - 1)));
  }

  void find_columns(std::size_t count) {
    columns_ = count;
    if (header_.size() != count) header_.assign(count, "?");
    has_index_ = header_[0].empty();  // As pandas writes it.
    const std::size_t given = count - (has_index_ ? 1 : 0);
    const std::regex label_name("labels?|class|target", std::regex::icase);
    const auto named = std::find_if(header_.begin(), header_.end(), [&](const std::string& name) {
      return std::regex_match(name, label_name);
    });
    if (const int column = options_.label_column.value_or(0); column != 0) {
      label_ = column < 0 ? count - 1 : column - 1;
      if (*label_ >= count) refuse("it has {} columns, so no --label-column {}", count, column);
    } else if (!options_.label_column && named != header_.end()) {
      label_ = named - header_.begin();
    } else if (!options_.label_column && !is_width(given)) {
      label_ = count - given;
      guessed_label_ = true;
    }
    if (is_width(given - (label_ ? 1 : 0))) return;
    const bool may_be_decimal =
        delimiter_ == ',' && given > widths_[0] + 1 && given <= 2 * widths_[0] + 2;
    refuse("it has {} columns{}, but a sample has {} values and perhaps a label; {}", given,
           label_ && !guessed_label_ ? " with its label" : "", fmt::join(widths_, " or "),
           may_be_decimal ? "if some commas are decimal, divide the columns by semicolons"
                          : "put one sample in a row, or skip a title with --header-rows");
  }

  DataRow row_of(const Fields& fields, const std::string& place) {
    if (fields.size() != columns_)
      refuse("it has {} columns, but the samples above it have {}; mend or remove the row",
             fields.size(), columns_);
    DataRow row = {place, {}, {}};
    for (std::size_t column = has_index_ ? 1 : 0; column < columns_; ++column) {
      const std::string& field = fields[column];
      const std::optional<float> value = number_in(field);
      if (label_ == column && !value && !field.empty()) {
        row.label = NAN;
        continue;
      }
      if (!value || !std::isfinite(*value)) {
        refuse("column {} holds {}, which is not a finite number; {}", column + 1,
               literal(field.substr(0, 40)),
               guessed_label_ && !value && !field.empty()
                   ? "mend the row, or name a label with --label-column"
                   : "mend or remove the row");
      }
      require_one_decimal_mark(field);
      if (label_ == column) {
        row.label = value;
      } else {
        row.values.push_back(*value);
      }
    }
    first_column_.see(fields[has_index_ ? 1 : 0]);
    last_column_.see(fields.back());
    return row;
  }

  void require_one_decimal_mark(const std::string& number) {
    const std::size_t mark = number.find_first_of(".,");
    if (mark == std::string::npos) return;
    if (decimal_mark_ == '\0') decimal_mark_ = number[mark];
    if (decimal_mark_ == number[mark]) return;
    refuse(
        "{} follows numbers with '{}', so either mark could be decimal or divide thousands; use "
        "one mark, for decimals",
        literal(number), decimal_mark_);
  }

  Lines lines_;
  std::vector<std::size_t> widths_;
  CsvOptions options_;
  Fields header_;
  char delimiter_ = ',';
  char decimal_mark_ = '\0';
  /// 0 until the first sample.
  std::size_t columns_ = 0;
  bool has_index_ = false;
  std::optional<std::size_t> label_;
  bool guessed_label_ = false;
  ColumnTraits first_column_;
  ColumnTraits last_column_;
};

}  // namespace

RowCursor csv_rows(const Path& path, const std::vector<std::size_t>& widths,
                   const CsvOptions& options) {
  return CsvRows(path, widths, options);
}

}  // namespace kilonet::compiler

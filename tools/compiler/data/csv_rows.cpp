// Finds the samples in a CSV file: below a title and a header, and beside a label.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/csv_fields.hpp"
#include "data/csv_header.hpp"
#include "data/label_column.hpp"
#include "data/rows.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

/// As "1,234" could, but not "0,234" or "1,23".
bool may_group_thousands(const std::string& number) {
  const std::size_t first = number.find_first_not_of("+-");
  const std::size_t comma = number.find(',');
  return number[first] != '0' && comma > first && comma <= first + 3 && comma + 4 == number.size();
}

[[noreturn]] void refuse_as_header_or_sample(std::size_t row) {
  refuse("row {0} could be a header or a sample; say which with --header-rows {0} or {1}", row,
         row - 1);
}

class CsvRows {
 public:
  CsvRows(const Path& path, std::vector<std::size_t> widths, CsvOptions options)
      : lines_(path,
               "this is not .npy, .npz or CSV in UTF-8; if it is UTF-16 or a spreadsheet, save it "
               "as CSV in UTF-8"),
        widths_(std::move(widths)),
        options_(std::move(options)) {}

  std::optional<DataRow> operator()() {
    while (std::optional<std::string> line = lines_.next()) {
      const bool is_comment = line->rfind("# ", 0) == 0;  // As numpy.savetxt writes them.
      if (is_comment) line->erase(0, 2);
      if (line->find_first_not_of(" \t,;\"") == std::string::npos) continue;
      if (columns_ == 0) delimiter_ = delimiter_for(*line);
      const Fields fields = fields_of(*line, delimiter_);
      if (fields.empty() || (is_comment && columns_ != 0)) continue;
      if (columns_ == 0 && (is_comment || is_above_the_samples(fields))) {
        if (!names_label_) header_ = *line;  // A row of units may follow the names.
        names_label_ =
            names_label_ || (fits(fields) && names_the_label(fields) && delimiter_ != ' ');
        continue;
      }
      const std::string place = fmt::format("row {}", lines_.number());
      if (columns_ == 0) concerning(place, [&] { find_columns(fields); });
      ends_empty_ = delimiter_ != ' ' && line->back() == delimiter_;
      if (label_) require_one_kind_of_label(fields);
      return concerning(place, [&] { return row_of(fields, place); });
    }
    require_one_reading();
    return std::nullopt;
  }

  /// The label's column, if only its values can tell it. Then this reads the whole file.
  std::optional<std::size_t> search_label(int classes) {
    (*this)();
    if (!guessed_label_ || has_text_labels_) return std::nullopt;
    while ((*this)()) continue;
    if (columns_ == 2 && delimiter_ == ',' && decimal_mark_ == '\0')
      refuse(
          "its commas could be decimal or follow a label; write decimal points, or add "
          "--label-column first");
    return label_among(traits_, classes);
  }

 private:
  bool names_the_label(const Fields& fields) const {
    const std::string& name = options_.label_name;
    return std::any_of(fields.begin(), fields.end(), [&](const std::string& field) {
      return name.empty() ? is_label_name(field) : is_named(field, name);
    });
  }

  bool is_width(std::size_t count) const {
    return std::count(widths_.begin(), widths_.end(), count) != 0;
  }

  /// With or without a label and an index.
  bool fits(const Fields& fields) const {
    return is_width(fields.size()) || is_width(fields.size() - 1) ||
           (is_width(fields.size() - 2) && is_index_name(fields[0]));
  }

  /// Commas within numbers that spaces divide are decimal. Only a label beside them is text.
  char delimiter_for(const std::string& line) const {
    const char delimiter = delimiter_of(line);
    const auto texts = [&](char tried) {
      const Fields fields = fields_of(line, tried);
      return fields.end() - fields.begin() - std::count_if(fields.begin(), fields.end(), is_number);
    };
    const Fields spaced = fields_of(line, ' ');
    const bool is_spaced =
        spaced.size() > 1 && fits(spaced) && texts(' ') <= 1 && texts(' ') < texts(delimiter);
    return is_spaced ? ' ' : delimiter;
  }

  /// A row of a sample's width is a header if it is mostly names, and else a sample, good or bad.
  bool is_above_the_samples(Fields fields) {
    if (options_.header_rows) return static_cast<int>(lines_.number()) <= *options_.header_rows;
    if (!fits(fields)) {
      if (!has(fields, is_number)) return true;
      if (is_name(fields[0]) && fields.size() <= 8) {
        title_with_numbers_ = {lines_.number(), delimiter_};
        return true;
      }
    }
    const std::size_t count = fields.size();
    if (is_index_name(fields[0])) fields.erase(fields.begin());
    if (2 * static_cast<std::size_t>(std::count_if(fields.begin(), fields.end(), is_name)) >
        fields.size())
      return true;
    const bool names_label = names_the_label(fields);
    fields.erase(std::remove_if(fields.begin(), fields.end(), is_label_name), fields.end());
    if (fields.size() < count && counts_up(fields.begin(), fields.end(), 1)) return true;
    if (names_label || counts_up_beside_a_label(fields))
      refuse_as_header_or_sample(lines_.number());
    return false;
  }

  void find_columns(const Fields& fields) {
    const std::size_t count = fields.size();
    columns_ = count;
    first_row_ = lines_.number();
    Fields header = fields_of(header_, delimiter_);
    if (header.size() > count && names_label_)
      refuse("it has {} columns, but the header has {}; mend or remove the row", count,
             header.size());
    if (header.size() != count) header.assign(count, "?");
    has_index_ = is_index_name(header[0]);
    const std::size_t given = count - (has_index_ ? 1 : 0);
    for (std::size_t column = count - given; column < count; ++column)
      traits_.push_back({column, is_name(header[column]) ? header[column].substr(0, 40) : ""});
    if (const int column = options_.label_column.value_or(0); column != 0) {
      label_ = column < 0 ? count - 1 : std::max<std::size_t>(column - 1, count - given);
      if (*label_ >= count) refuse("it has {} columns, so no --label-column {}", count, column);
    } else if (!options_.label_column) {
      label_ = label_in(header, options_.label_name);
      guessed_label_ = !label_ && !is_width(given);
    }
    if (guessed_label_) {  // One of text, or else the first until search_label knows better.
      const bool ends_in_text = is_number(fields[count - given]) && is_name(fields.back());
      label_ = ends_in_text ? count - 1 : count - given;
    }
    if (is_width(given - (label_ ? 1 : 0))) return;
    const auto has_point = [](const std::string& field) {
      return field.find('.') != std::string::npos;
    };
    const bool may_be_decimal = delimiter_ == ',' && !has(fields, has_point) &&
                                given > widths_[0] + 1 && given <= 2 * widths_[0] + 2;
    refuse(
        "it has {} columns{}, but a sample has {} values and perhaps a label; {}", given,
        label_ && !guessed_label_ ? " with its label" : "", fmt::join(widths_, " or "),
        may_be_decimal
            ? "if some commas are decimal, divide the columns by semicolons"
            : "keep one sample to a row and no other column, or skip a title with --header-rows");
  }

  /// Text labels make a sample look like a title, and a header of numbers like a sample.
  void require_one_kind_of_label(const Fields& fields) {
    if (fields.size() != columns_ || fields[*label_].empty()) return;
    const bool is_text = !is_number(fields[*label_]);
    if (lines_.number() == first_row_) {
      has_text_labels_ = is_text;
      first_label_ = fields[*label_].substr(0, 40);
    }
    if (has_text_labels_ && title_with_numbers_.second == delimiter_)
      refuse_as_header_or_sample(title_with_numbers_.first);
    if (is_text == has_text_labels_) return;
    refuse(
        "row {}: its label {} is {}, unlike that of row {}, which is {}; mend the wrong one, or "
        "skip a header with --header-rows",
        lines_.number(), literal(fields[*label_].substr(0, 40)), is_text ? "text" : "a number",
        first_row_, literal(first_label_));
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
               guessed_label_ && is_name(field)
                   ? "mend the row, or name a label with --label-column"
               : lines_.number() == first_row_ ? "mend the row, or skip it with --header-rows"
                                               : "mend or remove the row");
      }
      require_one_decimal_mark(field);
      traits_[column - traits_[0].index].see(*value);
      if (label_ == column) {
        row.label = value;
      } else {
        row.values.push_back(*value);
      }
    }
    return row;
  }

  void require_one_decimal_mark(const std::string& number) {
    const std::size_t mark = number.find_first_of(".,");
    if (mark == std::string::npos) return;
    if (decimal_mark_ == '\0') {
      decimal_mark_ = number[mark];
      maybe_thousands_ = fmt::format("row {}: {}", lines_.number(), literal(number));
    }
    if (number[mark] == '.' || !may_group_thousands(number)) maybe_thousands_.clear();
    if (decimal_mark_ == number[mark]) return;
    refuse(
        "{} follows numbers with '{}', so either mark could be decimal or divide thousands; use "
        "one mark, for decimals",
        literal(number), decimal_mark_);
  }

  /// What only the whole file can tell.
  void require_one_reading() const {
    if (columns_ == 0)
      refuse("row {}: the file ends before its first row of numbers; save at least one",
             lines_.number() + 1);
    if (!maybe_thousands_.empty())
      refuse(
          "{} could have a decimal comma or be in thousands; write decimal points, and no mark for "
          "thousands",
          maybe_thousands_);
    const ColumnTraits& first = traits_.front();
    if (ends_empty_ && !label_ && !options_.label_column && first.is_whole && first.least >= 0 &&
        first.varies() && !traits_.back().is_whole)
      refuse(
          "its first column could be a label, and its last one empty; fill that in, or add "
          "--label-column none");
  }

  Lines lines_;
  std::vector<std::size_t> widths_;
  CsvOptions options_;
  std::string header_;
  bool names_label_ = false;
  /// Its row and its delimiter.
  std::pair<std::size_t, char> title_with_numbers_ = {0, '\0'};
  char delimiter_ = ',';
  char decimal_mark_ = '\0';
  /// The first number with a comma, as long as all such could be in thousands.
  std::string maybe_thousands_;
  /// Both 0 until the first sample.
  std::size_t columns_ = 0;
  std::size_t first_row_ = 0;
  bool has_index_ = false;
  bool ends_empty_ = false;
  std::optional<std::size_t> label_;
  bool guessed_label_ = false;
  std::string first_label_;
  bool has_text_labels_ = false;
  /// Of each column but the index.
  std::vector<ColumnTraits> traits_;
};

}  // namespace

RowCursor csv_rows(const Path& path, const std::vector<std::size_t>& widths,
                   const CsvOptions& options) {
  return CsvRows(path, widths, options);
}

CsvOptions with_label_found(const Path& path, const std::vector<std::size_t>& widths,
                            CsvOptions options, int classes) {
  if (const auto column = CsvRows(path, widths, options).search_label(classes))
    options.label_column = static_cast<int>(*column) + 1;
  return options;
}

}  // namespace kilonet::compiler

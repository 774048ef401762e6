// Sample files as rows of numbers, read one at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/npy.hpp"
#include "graph/tensor.hpp"

namespace kilonet::compiler {

struct DataRow {
  /// As a message names it: "row 3" of a text file, or "sample 2" of an array.
  std::string place;
  Floats values;
  /// NaN for a label that is text.
  std::optional<float> label;
  /// The row of a file of labels that goes with it.
  Floats target = {};
};

/// Gives the next row, or nothing at the end. Every value is finite.
using RowCursor = std::function<std::optional<DataRow>()>;

/// The rows of `width` values of a .npy file, each of which `open` reads from its start.
RowCursor array_rows(const std::function<ByteSource()>& open, std::size_t width);

struct CsvOptions {
  /// Counted from 1. -1 is the last, and 0 says that there is none.
  std::optional<int> label_column;
  std::optional<int> header_rows;
  /// In place of `label_column`: its name in the header.
  std::string label_name = {};
};

/// Each row has one of `widths` values, and perhaps a label.
RowCursor csv_rows(const Path& path, const std::vector<std::size_t>& widths,
                   const CsvOptions& options);

/// The options for `csv_rows`, with the label's column if no name or option tells it. `classes`
/// are the model's.
CsvOptions with_label_found(const Path& path, const std::vector<std::size_t>& widths,
                            CsvOptions options, int classes);

}  // namespace kilonet::compiler

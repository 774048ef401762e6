// The pieces that a page is made of. A std::string here is markup, unless it is called text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/table.hpp"

namespace kilonet::compiler::page {

/// Any bytes as the content of an element or of a quoted attribute. What is not UTF-8, or would
/// be invisible or reorder the line, shows as \xNN.
std::string escaped(std::string_view text);

/// As "1 step" or "1,200 steps".
std::string counted(std::int64_t count, std::string_view noun);
/// As "640 B", "12.5 KiB" or "2 MiB".
std::string in_bytes(std::int64_t bytes);
/// 0 for an empty whole.
double percent(std::int64_t part, std::int64_t whole);

/// A bar in the colour of its parent. It is full from 100.
std::string bar(double filled_percent);

struct Column {
  std::string title;
  /// The CSS classes of its cells.
  std::string classes;
};

/// Rows beyond the first dozen or so are folded away.
std::string table(const std::vector<Column>& columns, const std::vector<Row>& rows);

}  // namespace kilonet::compiler::page

#pragma once

#include <string>
#include <vector>

namespace kilonet::compiler {

using Row = std::vector<std::string>;

/// Rows in aligned columns. `alignments` has '<' or '>' for each column.
std::string format_table(const std::string& alignments, const std::vector<Row>& rows);

}  // namespace kilonet::compiler

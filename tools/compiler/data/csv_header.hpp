// Tells the fields of a header from those of a sample.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace kilonet::compiler {

using Fields = std::vector<std::string>;

bool has(const Fields& fields, bool (*is_wanted)(const std::string&));

bool is_number(const std::string& field);
/// Not a number, even a badly written or a missing one.
bool is_name(const std::string& field);
bool is_label_name(const std::string& field);
/// As pandas heads its index.
bool is_index_name(const std::string& field);

/// Whatever the case of its letters.
bool is_named(const std::string& field, const std::string& name);

/// The column of the name `wanted`, or without that the one whose name says that it is the label.
/// Refuses a name that is missing, and several columns that fit.
std::optional<std::size_t> label_in(const Fields& header, const std::string& wanted);

/// Whether at least `least` fields count up from 0 or 1, as pandas names its columns.
bool counts_up(Fields::const_iterator field, Fields::const_iterator end, int least);
/// Whether all fields do, or all but the first or the last.
bool counts_up_beside_a_label(const Fields& fields);

}  // namespace kilonet::compiler

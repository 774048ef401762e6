#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kilonet::compiler {

/// `text` as a C++ string literal of printable ASCII. It is safe in code, in a line comment and on
/// a terminal, whatever a model file holds.
std::string literal(std::string_view text);

/// 1234567 as "1,234,567".
std::string with_commas(std::int64_t number);

/// 64-bit FNV-1a.
std::uint64_t hash_of(std::string_view bytes);

}  // namespace kilonet::compiler

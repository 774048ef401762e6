#include "emit/names.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace kilonet::compiler {
namespace {

/// C++20's keywords, and the names and macros that every firmware already has.
constexpr std::string_view kTaken =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class compl concept const consteval constexpr constinit const_cast continue co_await"
    " co_return co_yield decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq kilonet std main linux unix NULL abs round"
    " min max sin cos exp log tanh time index signal select random rand tan pow sqrt floor ceil "
    "div exit clock read write open close link remove system printf sleep gamma y0 y1 j0 j1"
    " EOF NAN INFINITY errno assert stdin stdout stderr FILE size_t int8_t int16_t int32_t int64_t"
    " uint8_t uint16_t uint32_t uint64_t memcpy memset malloc free abort puts rename erf log2 ";

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

}  // namespace

bool is_namespace_name(const std::string& name) {
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::all_of(name.begin(), name.end(), is_word_character) &&
         kTaken.find(" " + name + " ") == std::string_view::npos;
}

std::string namespace_from(const std::string& stem) {
  std::string name;
  for (const char c : stem) {
    if (is_word_character(c) && c != '_') {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (!name.empty() && name.back() == '_') name.pop_back();
  if (name.empty()) return "network";
  return is_namespace_name(name) ? name : "model_" + name;
}

bool is_section_name(const std::string& name) {
  return !name.empty() && std::all_of(name.begin(), name.end(),
                                      [](char c) { return is_word_character(c) || c == '.'; });
}

}  // namespace kilonet::compiler

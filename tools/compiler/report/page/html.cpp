#include "report/page/html.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace kilonet::compiler::page {
namespace {

/// Controls, the marks of writing direction, and what is no character.
bool is_hidden(std::uint32_t code) {
  const auto within = [code](std::uint32_t first, std::uint32_t last) {
    return code >= first && code <= last;
  };
  return code < 0x20 || within(0x7F, 0x9F) || within(0x200E, 0x200F) || within(0x2028, 0x202E) ||
         within(0x2066, 0x2069) || within(0xD800, 0xDFFF) || within(0xFFFE, 0xFFFF) ||
         code > 0x10FFFF;
}

/// The bytes of the first character, or 0 if it is hidden or not UTF-8.
std::size_t visible_length(std::string_view text) {
  const std::uint32_t lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return is_hidden(lead) ? 0 : 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC0 || lead >= 0xF8 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    const std::uint32_t next = static_cast<unsigned char>(byte);
    if (next >> 6 != 2) return 0;
    code = code << 6 | (next & 0x3F);
  }
  // Below these, a shorter form exists.
  constexpr std::array<std::uint32_t, 3> kLeast = {0x80, 0x800, 0x10000};
  return code < kLeast[length - 2] || is_hidden(code) ? 0 : length;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string markup;
  while (!text.empty()) {
    const std::size_t length = visible_length(text);
    if (length == 0) {
      markup += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (std::string_view("<>&\"'").find(text[0]) != std::string_view::npos) {
      markup += fmt::format("&#{};", static_cast<int>(text[0]));
    } else {
      markup += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return markup;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string in_bytes(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{}&nbsp;B", bytes);
  const bool is_large = bytes >= 1 << 20;
  const std::int64_t unit = is_large ? 1 << 20 : 1 << 10;
  const int decimals = bytes % unit == 0 ? 0 : is_large ? 2 : 1;
  return fmt::format("{:.{}f}&nbsp;{}", percent(bytes, unit) / 100, decimals,
                     is_large ? "MiB" : "KiB");
}

double percent(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string bar(double filled_percent) {
  return fmt::format("<span class='bar'><span style='width:{:.1f}%'></span></span>",
                     std::min(filled_percent, 100.0));
}

std::string table(const std::vector<Column>& columns, const std::vector<Row>& rows) {
  std::string head = "<table><thead><tr>";
  for (const Column& column : columns)
    head += fmt::format("<th class='{}'>{}</th>", column.classes, column.title);
  head += "</tr></thead><tbody>\n";
  const auto part = [&](std::size_t first, std::size_t end) {
    std::string markup = head;
    for (std::size_t row = first; row < end; ++row) {
      markup += "<tr>";
      for (std::size_t i = 0; i < columns.size(); ++i)
        markup += fmt::format("<td class='{}'>{}</td>", columns[i].classes, rows[row][i]);
      markup += "</tr>\n";
    }
    return markup + "</tbody></table>\n";
  };
  constexpr std::size_t kShown = 10;
  if (rows.size() <= kShown + 4) return part(0, rows.size());
  return fmt::format("{}<details><summary>The other {} layers</summary>{}</details>\n",
                     part(0, kShown), rows.size() - kShown, part(kShown, rows.size()));
}

}  // namespace kilonet::compiler::page

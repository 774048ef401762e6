#include "data/csv_fields.hpp"

#include <algorithm>
#include <charconv>

#include "support/refusal.hpp"

namespace kilonet::compiler {

Lines::Lines(const Path& path, const char* if_binary)
    : source_(open_file(path)), if_binary_(if_binary) {
  has_more();
  if (buffer_.rfind("\xEF\xBB\xBF", 0) == 0) at_ = 3;
}

bool Lines::has_more() {
  if (at_ < buffer_.size()) return true;
  buffer_ = source_(1 << 16);
  at_ = 0;
  if (buffer_.find('\0') != std::string::npos) refuse("{}", if_binary_);
  return !buffer_.empty();
}

std::optional<std::string> Lines::next() {
  if (!has_more()) return std::nullopt;
  ++number_;
  std::string line;
  while (has_more()) {
    const char c = buffer_[at_++];
    if (c == '\r' && has_more() && buffer_[at_] == '\n') ++at_;
    if (c == '\r' || c == '\n') break;
    if (line.size() == kMostTextBytes) {
      refuse("line {} is over {} MiB long; save large samples as .npy", number_,
             kMostTextBytes / kMebibyte);
    }
    line += c;
  }
  return line;
}

char delimiter_of(const std::string& line) {
  for (const char delimiter : {'\t', ';', ','}) {
    if (fields_of(line, delimiter).size() > 1) return delimiter;
  }
  return ' ';
}

std::vector<std::string> fields_of(const std::string& line, char delimiter) {
  std::vector<std::string> fields = {""};
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c != delimiter || quoted) {
      fields.back() += c;
    } else if (delimiter != ' ' || !fields.back().empty()) {
      fields.emplace_back();
    }
  }
  for (std::string& field : fields) {
    field.erase(field.find_last_not_of(" \t") + 1);
    field.erase(0, field.find_first_not_of(" \t"));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::optional<float> number_in(std::string field) {
  std::replace(field.begin(), field.end(), ',', '.');
  const char* const end = field.data() + field.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(field.data() + (field[0] == '+' ? 1 : 0), end, value);
  if (stop != end || error != std::errc()) return std::nullopt;
  return static_cast<float>(value);
}

}  // namespace kilonet::compiler

#include "driver/depfile.hpp"

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

std::string make_word(const Path& path) {
  std::string word;
  for (const char c : std::filesystem::absolute(path).string()) {
    if (c == '\n' || c == '\r' || c == '\t' || c == '\\')
      refuse("{}: a depfile cannot hold this path; rename the file", literal(path.string()));
    if (c == ' ' || c == '#') word += '\\';
    if (c == '$') word += '$';
    word += c;
  }
  return word;
}

}  // namespace

std::string make_rule(const std::vector<Path>& written, const std::vector<Path>& read) {
  std::string rule;
  for (const Path& path : written) rule += (rule.empty() ? "" : " ") + make_word(path);
  rule += ':';
  for (const Path& path : read) rule += " \\\n  " + make_word(path);
  return rule + '\n';
}

}  // namespace kilonet::compiler

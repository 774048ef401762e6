#include "driver/options/option.hpp"

#include <cctype>

#include "driver/options/values.hpp"

namespace kilonet::compiler {

void option::add_group(Rows& table, const char* group, Rows rows) {
  for (Option& row : rows) {
    row.group = group;
    table.push_back(std::move(row));
  }
}

std::string Option::spelling() const {
  if (presence != Presence::kPositional) return "--" + name;
  std::string capitals;
  for (const unsigned char letter : name) capitals += static_cast<char>(std::toupper(letter));
  return capitals;
}

const std::vector<Option>& option_table() {
  static const std::vector<Option> kTable = [] {
    std::vector<Option> table;
    for (const auto rows_of : {option::model_rows, option::verb_rows, option::features_rows}) {
      for (Option& row : rows_of()) table.push_back(std::move(row));
    }
    return table;
  }();
  return kTable;
}

const Option* find_option(const std::string& name, Verbs verbs) {
  for (const Option& row : option_table()) {
    if (row.name == name && (row.verbs & verbs) != 0) return &row;
  }
  return nullptr;
}

}  // namespace kilonet::compiler

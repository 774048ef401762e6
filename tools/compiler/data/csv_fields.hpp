// The lines and fields of a text file of numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

/// Lines end in LF, CR or both. A byte-order mark is dropped.
class Lines {
 public:
  /// `if_binary` is the refusal of a file that is no text.
  Lines(const Path& path, const char* if_binary);

  std::optional<std::string> next();
  /// Of the latest line, from 1.
  std::size_t number() const { return number_; }

 private:
  bool has_more();

  ByteSource source_;
  const char* if_binary_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::size_t number_ = 0;
};

/// The first of tab, semicolon and comma that the line holds outside quotes, or else a space.
char delimiter_of(const std::string& line);

/// Without quotes and spaces around them, and without the empty ones at the end.
std::vector<std::string> fields_of(const std::string& line, char delimiter);

/// With a decimal point or a decimal comma.
std::optional<float> number_in(std::string field);

}  // namespace kilonet::compiler

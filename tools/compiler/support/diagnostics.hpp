#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace kilonet::compiler {

/// Takes text as it arises.
using TextSink = std::function<void(const std::string&)>;

/// Collects the notes of one command: what the user should know of a result that stands.
class Diagnostics {
 public:
  Diagnostics() = default;
  explicit Diagnostics(TextSink on_note) : on_note_(std::move(on_note)) {}

  /// A command may compile a model several times, so a repeated note is dropped.
  template <typename... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    std::string text = fmt::format(format, std::forward<Args>(args)...);
    if (std::find(notes_.begin(), notes_.end(), text) != notes_.end()) return;
    if (on_note_) on_note_(text);
    notes_.push_back(std::move(text));
  }

  const std::vector<std::string>& notes() const { return notes_; }

 private:
  TextSink on_note_;
  std::vector<std::string> notes_;
};

}  // namespace kilonet::compiler

#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace kilonet::compiler {

/// Input that cannot be used, or a check that failed. The message names the cause and the remedy.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `work`, and puts `subject` in front of a refusal's message.
template <typename Work>
auto concerning(const std::string& subject, Work work) {
  try {
    return work();
  } catch (const Refusal& refusal) {
    refuse("{}: {}", subject, refusal.what());
  }
}

/// Thrown for a layer whose input is missing, since the layer that writes it was refused.
struct AfterRefusal : std::exception {};

/// Collects the refusals of several layers, so that one message lists them all.
class LayerRefusals {
 public:
  /// Returns whether `work` came to its end.
  template <typename Work>
  bool attempt(const std::string& layer, Work work) {
    try {
      work();
      return true;
    } catch (const Refusal& refusal) {
      messages_.push_back(fmt::format("{}: {}", layer, refusal.what()));
    } catch (const AfterRefusal&) {
      if (messages_.empty()) throw;
    }
    return false;
  }

  void throw_if_any() const {
    if (messages_.empty()) return;
    if (messages_.size() == 1) throw Refusal(messages_.front());
    std::string list = fmt::format("{} layers cannot be compiled:", messages_.size());
    for (const std::string& message : messages_) list += "\n  " + message;
    throw Refusal(list);
  }

 private:
  std::vector<std::string> messages_;
};

}  // namespace kilonet::compiler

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
  explicit Refusal(const std::string& message, bool is_final = false)
      : std::runtime_error(message), is_final_(is_final) {}

  /// Whether it is useless to look at further layers.
  bool is_final() const { return is_final_; }

 private:
  bool is_final_;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(fmt::format(format, std::forward<Args>(args)...));
}

/// For a limit that the whole model has passed.
template <typename... Args>
[[noreturn]] void refuse_all(fmt::format_string<Args...> format, Args&&... args) {
  throw Refusal(fmt::format(format, std::forward<Args>(args)...), true);
}

/// Runs `work`, and puts `subject` in front of a refusal's message.
template <typename Work>
auto concerning(const std::string& subject, Work work) {
  try {
    return work();
  } catch (const Refusal& refusal) {
    throw Refusal(subject + ": " + refusal.what(), refusal.is_final());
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
      add(layer, refusal);
    } catch (const AfterRefusal&) {
      if (messages_.empty()) throw;
    }
    return false;
  }

  void throw_if_any() const;

 private:
  /// Throws if the refusal is final, or the list long enough.
  void add(const std::string& layer, const Refusal& refusal);

  std::vector<std::string> messages_;
};

}  // namespace kilonet::compiler

#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace kilonet::compiler {

/// Tells stderr how far a task has come, once it has taken two seconds. A terminal gets one line
/// that changes, and a log a line every ten seconds.
class Progress {
 public:
  Progress(std::string task, std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance();

 private:
  std::string task_;
  std::size_t total_;
  std::size_t done_ = 0;
  std::chrono::steady_clock::time_point due_;
  bool line_is_open_ = false;
};

}  // namespace kilonet::compiler

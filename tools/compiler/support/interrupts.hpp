// Ctrl-C, a termination and a hang-up leave nothing behind.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>

namespace kilonet::compiler {

/// What an interrupt takes away before it ends this process.
struct Leftovers {
  std::set<std::filesystem::path> folders;
  std::set<int> processes;
};

/// An interrupt waits while one of these lives.
class Uninterrupted {
 public:
  Uninterrupted();

  Leftovers& leftovers() const { return leftovers_; }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
  Leftovers& leftovers_;
};

/// Whether this process was started to ignore one, as by nohup.
bool ignores_an_interrupt();

}  // namespace kilonet::compiler

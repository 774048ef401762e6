// The one place that starts processes and makes temporary folders. An interrupt takes both away.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace kilonet::compiler {

/// A program and its arguments. No shell reads them.
using Command = std::vector<std::string>;

/// The words of `text`.
Command split_words(const std::string& text);

/// The file of the program that is running.
Path own_program();

inline constexpr const char* kTemporaryRemedy = "set TMPDIR to a folder with free space";

/// A new, private folder that goes away with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }
  /// Makes a file in it, and returns its path.
  Path write(const std::string& name, const std::string& bytes) const;

 private:
  Path path_;
};

struct ExitStatus {
  std::int64_t code = 0;
  /// The one that ended it, or 0.
  int signal = 0;

  bool is_success() const { return code == 0 && signal == 0; }
};

/// A running program with pipes to its standard input and from its standard output.
class ChildProcess {
 public:
  struct Options {
    /// For a program that cannot be started.
    std::string remedy;
    /// Whether its standard error goes into the pipe too, and not to ours.
    bool reads_errors = false;
    /// Its TMPDIR, if not ours.
    Path temporary = {};
  };

  ChildProcess(const Command& command, const Options& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// False if it takes no more input.
  bool write(const void* bytes, std::size_t count) const;
  /// So many bytes, or fewer if its output ends.
  std::string read(std::size_t count) const;
  /// Ends its input, and reads its output to the end.
  std::string read_all();
  /// Closes both pipes first.
  ExitStatus wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs `work` in a copy of this process, for a library that a damaged file can crash. Returns
/// false if it crashes there, or takes over `seconds` of the processor. A refusal there is thrown
/// here.
bool survives_in_sandbox(const std::function<void()>& work, std::size_t seconds);

}  // namespace kilonet::compiler

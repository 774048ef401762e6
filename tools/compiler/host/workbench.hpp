// Builds a generated header into a program with the user's C++ compiler, so that `run` and
// `profile` use the very code that firmware gets.
#pragma once

#include <string>
#include <vector>

#include "emit/header.hpp"
#include "support/files.hpp"

namespace kilonet::compiler {

using Command = std::vector<std::string>;

/// The words of `text`.
Command split_words(const std::string& text);

/// $CXX, or else c++.
Command host_compiler();
inline constexpr const char* kHostRemedy =
    "set CXX to a compiler for this machine, and TMPDIR to where programs may run";

/// Starts a program, with no shell, and returns its process. Each of its `streams` is `file`, which
/// is closed here. `remedy` is for a missing program. A `temporary` folder becomes its TMPDIR.
int start_program(const Command& command, const std::vector<int>& streams, int file,
                  const std::string& remedy, const Path& temporary = {});

/// A temporary folder that holds a model as "net.hpp", in the namespace `net`.
class Workbench {
 public:
  Workbench(const Program& program, HeaderOptions options);

  /// With no model.
  Workbench() = default;

  Path file(const std::string& name) const { return folder_.path() / name; }
  Path write(const std::string& name, const std::string& bytes) const {
    return folder_.write(name, bytes);
  }

  /// Builds one of the harnesses into a file of that name. `flags` follow the defaults.
  Path build(Command compiler, const std::string& harness, const Command& flags) const;

  /// Runs a program, and returns what it printed.
  std::string call(const Command& command, const std::string& remedy) const;

 private:
  TemporaryFolder folder_;
};

}  // namespace kilonet::compiler

// Builds a generated header into a program with the user's C++ compiler, so that `run` and
// `profile` use the very code that firmware gets.
#pragma once

#include <string>
#include <vector>

#include "emit/header.hpp"
#include "support/process.hpp"

namespace kilonet::compiler {

/// $CXX, or else c++.
Command host_compiler();
inline constexpr const char* kHostRemedy =
    "set CXX to a compiler for this machine, and TMPDIR to where programs may run";

/// A temporary folder that holds a model as "net.hpp", in the namespace `net`.
class BuildDirectory {
 public:
  BuildDirectory(const Program& program, HeaderOptions options);

  /// With no model.
  BuildDirectory() = default;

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

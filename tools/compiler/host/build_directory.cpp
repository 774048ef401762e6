#include "host/build_directory.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "host/installation.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// Why a program failed, if what it printed is not the whole cause.
std::string cause_of(ExitStatus status, const std::string& printed, const Path& folder) {
  for (const int error : {ENOSPC, EDQUOT}) {
    if (printed.find(std::strerror(error)) == std::string::npos) continue;
    return fmt::format(", since {} is full; {}", folder.parent_path().string(), kTemporaryRemedy);
  }
  if (status.signal != 0) return fmt::format(" by a signal ({})", strsignal(status.signal));
  return printed.empty() ? fmt::format(" with status {}, and no message", status.code) : "";
}

}  // namespace

Command host_compiler() {
  const char* const chosen = std::getenv("CXX");
  const Command compiler = split_words(chosen == nullptr ? "" : chosen);
  return compiler.empty() ? Command{"c++"} : compiler;
}

BuildDirectory::BuildDirectory(const Program& program, HeaderOptions options) {
  options.name = "net";
  write("net.hpp", emit_header(program, options));
}

Path BuildDirectory::build(Command compiler, const std::string& harness,
                           const Command& flags) const {
  Path program = file(harness).replace_extension();
  compiler.insert(compiler.end(), {"-std=c++17", "-O2", "-I", library_folder(), "-I",
                                   folder_.path(), "-o", program});
  compiler.insert(compiler.end(), flags.begin(), flags.end());
  compiler.push_back(installed("share/kilonet/harness") / harness);
  call(compiler, "install this C++ compiler, or put it on the PATH");
  return program;
}

/// What it prints comes by a pipe, which has room for the news of a full disk.
std::string BuildDirectory::call(const Command& command, const std::string& remedy) const {
  ChildProcess child(command, {remedy, true, folder_.path()});
  std::string printed = child.read_all();
  const ExitStatus status = child.wait();
  if (status.is_success()) return printed;
  refuse("{} failed{}{}{}", command[0], cause_of(status, printed, folder_.path()),
         printed.empty() ? "" : ":\n", printed);
}

}  // namespace kilonet::compiler

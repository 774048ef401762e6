#include "host/workbench.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>

#include "host/installation.hpp"
#include "support/interrupts.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// As `exec` takes them. `words` must outlive the result.
std::vector<char*> pointers_to(const Command& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Command environment_with(const Path& temporary) {
  Command variables;
  if (!temporary.empty()) variables.push_back("TMPDIR=" + temporary.string());
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (temporary.empty() || std::strncmp(*variable, "TMPDIR=", 7) != 0)
      variables.emplace_back(*variable);
  }
  return variables;
}

/// Why a program failed, if what it printed is not the whole cause.
std::string cause_of(int status, const std::string& printed, const Path& folder) {
  for (const int error : {ENOSPC, EDQUOT}) {
    if (printed.find(std::strerror(error)) == std::string::npos) continue;
    return fmt::format(", since {} is full; {}", folder.parent_path().string(), kTemporaryRemedy);
  }
  if (WIFSIGNALED(status)) return fmt::format(" by a signal ({})", strsignal(WTERMSIG(status)));
  return printed.empty() ? fmt::format(" with status {}, and no message", WEXITSTATUS(status)) : "";
}

}  // namespace

Command split_words(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), std::istream_iterator<std::string>()};
}

Command host_compiler() {
  const char* const chosen = std::getenv("CXX");
  const Command compiler = split_words(chosen == nullptr ? "" : chosen);
  return compiler.empty() ? Command{"c++"} : compiler;
}

int start_program(const Command& command, const std::vector<int>& streams, int file,
                  const std::string& remedy, const Path& temporary) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, file, stream);
  // The signals that this process blocks must still reach the program.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                   pointers_to(environment_with(temporary)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(file);
  if (error != 0) refuse("cannot start {}: {}; {}", command[0], std::strerror(error), remedy);
  return child;
}

Workbench::Workbench(const Program& program, HeaderOptions options) {
  options.name = "net";
  write("net.hpp", emit_header(program, options));
}

Path Workbench::build(Command compiler, const std::string& harness, const Command& flags) const {
  Path program = file(harness).replace_extension();
  compiler.insert(compiler.end(), {"-std=c++17", "-O2", "-I", library_folder(), "-I",
                                   folder_.path(), "-o", program});
  compiler.insert(compiler.end(), flags.begin(), flags.end());
  compiler.push_back(installed("share/kilonet/harness") / harness);
  call(compiler, "install this C++ compiler, or put it on the PATH");
  return program;
}

/// What it prints comes by a pipe, which has room for the news of a full disk.
std::string Workbench::call(const Command& command, const std::string& remedy) const {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) refuse("cannot open a pipe; close some programs");
  const Stream output(fdopen(ends[0], "r"), std::fclose);
  pid_t child = 0;
  {
    const Uninterrupted until_listed;
    child = start_program(command, {STDOUT_FILENO, STDERR_FILENO}, ends[1], remedy, folder_.path());
    until_listed.leftovers().processes.insert(child);
  }
  std::string printed = rest_of(output);
  int status = -1;
  waitpid(child, &status, 0);
  Uninterrupted().leftovers().processes.erase(child);
  if (status == 0) return printed;
  refuse("{} failed{}{}{}", command[0], cause_of(status, printed, folder_.path()),
         printed.empty() ? "" : ":\n", printed);
}

}  // namespace kilonet::compiler

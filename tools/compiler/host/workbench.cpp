#include "host/workbench.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>

#include "host/installation.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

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
                  const std::string& remedy) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, file, stream);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(file);
  if (error != 0) refuse("cannot start {}: {}; {}", command[0], std::strerror(error), remedy);
  return child;
}

Workbench::Workbench(const Program& program, HeaderOptions options) {
  options.name = "net";
  write_files({{file("net.hpp"), emit_header(program, options)}});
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

std::string Workbench::call(const Command& command, const std::string& remedy) const {
  const Path log = file("log");
  const int written = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  const pid_t child = start_program(command, {STDOUT_FILENO, STDERR_FILENO}, written, remedy);
  int status = -1;
  waitpid(child, &status, 0);
  if (status != 0) refuse("{} failed:\n{}", command[0], read_file(log));
  return read_file(log);
}

}  // namespace kilonet::compiler

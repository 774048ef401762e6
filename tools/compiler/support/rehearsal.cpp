#include "support/rehearsal.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "support/files.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

[[noreturn]] void rehearse(const std::function<void()>& work, rlim_t seconds, int messages) {
  const rlimit time = {seconds, seconds};
  const rlimit no_dump = {0, 0};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_dump);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  try {
    work();
  } catch (const Refusal& refusal) {
    dprintf(messages, "%s", refusal.what());
  } catch (const std::exception&) {
    _exit(0);  // The real run will tell of it.
  }
  _exit(0);
}

}  // namespace

bool survives(const std::function<void()>& work, std::size_t seconds) {
  int ends[2];
  if (pipe(ends) != 0) refuse("cannot open a pipe; close some programs");
  const pid_t child = fork();
  if (child == 0) rehearse(work, seconds, ends[1]);
  close(ends[1]);
  const Stream messages(fdopen(ends[0], "r"), std::fclose);
  if (child < 0) refuse("cannot start a process; close some programs");
  const std::string message = rest_of(messages);
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0 && !message.empty()) throw Refusal(message);
  return status == 0;
}

}  // namespace kilonet::compiler

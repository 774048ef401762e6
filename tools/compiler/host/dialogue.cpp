#include "host/dialogue.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

constexpr const char* kStopped =
    "the generated model stopped on this machine; check that CXX builds for it";

}  // namespace

Dialogue::Dialogue(const Command& command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    refuse("cannot reach the generated model: {}", std::strerror(errno));
  socket_ = ends[0];
  child_ = start_program(command, {STDIN_FILENO, STDOUT_FILENO}, ends[1], kHostRemedy);
}

Dialogue::~Dialogue() {
  close(socket_);
  waitpid(child_, nullptr, 0);
}

void Dialogue::send(const void* bytes, std::size_t count) const {
  for (const char* next = static_cast<const char*>(bytes); count > 0;) {
    const ssize_t sent = ::send(socket_, next, count, MSG_NOSIGNAL);
    if (sent <= 0) throw Refusal(kStopped);
    next += sent;
    count -= sent;
  }
}

std::string Dialogue::receive(std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t received = recv(socket_, &bytes[done], bytes.size() - done, 0);
    if (received <= 0) throw Refusal(kStopped);
    done += received;
  }
  return bytes;
}

}  // namespace kilonet::compiler

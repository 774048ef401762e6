#include "host/live_model.hpp"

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

LiveModel::LiveModel(const Program& program) : program_(program), bench_(program, {}) {
  const Path harness = bench_.build(host_compiler(), "trace.cpp", {});
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    refuse("cannot reach the generated model: {}", std::strerror(errno));
  socket_ = ends[0];
  child_ = start_program({harness}, {STDIN_FILENO, STDOUT_FILENO}, ends[1], kHostRemedy);
}

LiveModel::~LiveModel() {
  close(socket_);
  waitpid(child_, nullptr, 0);
}

Trace LiveModel::run(const std::vector<Floats>& inputs, bool resets) {
  std::vector<std::string> raw = run_raw(inputs, resets);
  auto next = raw.begin();
  const auto real = [&](Tensor tensor) {
    tensor.data = std::move(*next++);
    return tensor.floats();
  };
  Trace trace;
  for (const Port& port : program_.inputs) trace.inputs.push_back(real(port.tensor));
  for (const Step& step : program_.steps) trace.steps.push_back(real(step.output));
  for (const Port& port : program_.outputs) trace.outputs.push_back(real(port.tensor));
  return trace;
}

std::vector<std::string> LiveModel::run_raw(const std::vector<Floats>& inputs, bool resets) {
  send(&resets, 1);
  for (const Floats& values : inputs) send(values.data(), values.size() * sizeof(float));
  std::vector<std::string> raw;
  raw.reserve(program_.inputs.size() + program_.steps.size() + program_.outputs.size());
  for (const Port& port : program_.inputs) raw.push_back(receive(port.tensor));
  for (const Step& step : program_.steps) raw.push_back(receive(step.output));
  for (const Port& port : program_.outputs) raw.push_back(receive(port.tensor));
  return raw;
}

void LiveModel::send(const void* bytes, std::size_t count) const {
  for (const char* next = static_cast<const char*>(bytes); count > 0;) {
    const ssize_t sent = ::send(socket_, next, count, MSG_NOSIGNAL);
    if (sent <= 0) throw Refusal(kStopped);
    next += sent;
    count -= sent;
  }
}

std::string LiveModel::receive(const Tensor& tensor) const {
  std::string bytes(tensor.bytes(), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t received = recv(socket_, &bytes[done], bytes.size() - done, 0);
    if (received <= 0) throw Refusal(kStopped);
    done += received;
  }
  return bytes;
}

}  // namespace kilonet::compiler

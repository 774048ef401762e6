// Frames per second on one thread of this machine, and on two. docs/benchmarks.md has the command.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <kilonet/host/threads.hpp>

#include "net.hpp"

namespace {

/// Over at least a second.
template <std::size_t Count>
double frames_per_second() {
  using Executor = kilonet::Executor<net::Model<>, kilonet::Threads<Count>>;
  static Executor executor;
  static kilonet::Byte inputs[Count][Executor::kInputBytes];
  static kilonet::Byte outputs[Count][Executor::kOutputBytes];
  if (executor.connect() != kilonet::Status::kOk) std::abort();
  for (std::size_t i = 0; i < Count; ++i) executor[i].set_buffers(inputs[i], outputs[i]);

  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  int frames = 0;
  for (bool is_last = false; !is_last;) {
    is_last = seconds() >= 1;
    for (kilonet::ExecutionObject& object : executor) {
      frames += object.wait() ? 1 : 0;
      if (!is_last && object.start() != kilonet::Status::kOk) std::abort();
    }
  }
  return frames / seconds();
}

}  // namespace

int main() {
  double one = 0;
  double two = 0;
  for (int round = 0; round < 5; ++round) {
    one = std::max(one, frames_per_second<1>());
    two = std::max(two, frames_per_second<2>());
  }
  std::printf("%.1f frames a second on one thread, %.1f on two: %.2f times\n", one, two, two / one);
}

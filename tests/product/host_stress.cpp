// Frames with random delays on all threads, for ThreadSanitizer. It prints how many came back
// right.
#include <chrono>
#include <cstdio>
#include <kilonet/host/threads.hpp>
#include <random>
#include <thread>

#include "counting.hpp"

namespace {

using kilonet::Status;

void delay_at_random() {
  thread_local std::minstd_rand random(std::random_device{}());
  const auto draw = random() % 256;
  if (draw < 2) std::this_thread::sleep_for(std::chrono::microseconds(random() % 300));
  if (draw < 64) std::this_thread::yield();
}

/// The second group runs on a thread, or on this one while it waits.
template <typename Cores, int Depth>
int piped(int count) {
  static kilonet::Executor<counting::Group<0>, kilonet::Threads<1>> front;
  static kilonet::Executor<counting::Group<1>, Cores> back;
  static kilonet::Pipeline<counting::Model> pipelines[Depth];
  if (front.connect() != Status::kOk || back.connect() != Status::kOk) return 0;
  for (auto& pipeline : pipelines) {
    if (pipeline.join(front[0], back[0]) != Status::kOk) return 0;
  }
  return counting::count_right_frames(pipelines, count);
}

}  // namespace

int firmware_main() {
  counting::delay = delay_at_random;
  std::printf("%d\n", piped<kilonet::Threads<1>, 3>(100'000));
  std::printf("%d\n", piped<kilonet::ThisCore<>, kilonet::detail::kMostQueuedFrames>(10'000));
  return 0;
}

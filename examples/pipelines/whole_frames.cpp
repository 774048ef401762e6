// Deals whole frames out to two cores in turn. They come back in order.
#include <kilonet/host/threads.hpp>

#include "console.hpp"
#include "digits.hpp"
#include "frame.hpp"

int main() {
  using Model = digits::Model<>;
  constexpr std::uint32_t kCores = 2;
  static example::Frame<Model> frames[kCores];
  static kilonet::Executor<Model, kilonet::Threads<kCores>> executor;
  example::require(executor.connect());
  executor.print_memory(example::sink_to(stdout));

  for (std::uint32_t index = 0; index < example::kFrames + kCores; ++index) {
    kilonet::ExecutionObject& object = executor[index % kCores];
    example::Frame<Model>& frame = frames[index % kCores];
    if (object.wait()) example::print_result(object, frame.digit());
    if (index < example::kFrames) example::require(frame.start(object, index));
  }
}

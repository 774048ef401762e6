// Takes each frame through two cores, one group of layers on each.
#include <kilonet/host/threads.hpp>

#include "console.hpp"
#include "frame.hpp"
#include "halves.hpp"

int main() {
  static example::Frame<halves::Model<>> frame;
  static kilonet::Executor<halves::Group<0>, kilonet::Threads<1>> front;
  static kilonet::Executor<halves::Group<1>, kilonet::Threads<1>> back;
  static kilonet::Pipeline<halves::Model<>> pipeline;
  example::require(front.connect());
  example::require(back.connect());
  example::require(pipeline.join(front[0], back[0]));

  for (std::uint32_t index = 0; index < example::kFrames; ++index) {
    example::require(frame.start(pipeline, index));
    // This thread is free until it waits.
    example::require(pipeline.wait().status);
    example::print_result(pipeline, frame.digit());
  }
}

// Two pipelines share two cores, so that one core starts a frame while the other ends the last.
// An argument names a file for the timeline, which Perfetto or chrome://tracing can open.
#include <kilonet/host/threads.hpp>

#include "console.hpp"
#include "frame.hpp"
#include "halves.hpp"

int main(int count, char** arguments) {
  using Model = halves::Model<>;
  constexpr std::uint32_t kDepth = 2;
  static example::Frame<Model> frames[kDepth];
  static kilonet::Executor<halves::Group<0>, kilonet::Threads<1>> front;
  static kilonet::Executor<halves::Group<1>, kilonet::Threads<1>> back;
  static kilonet::Pipeline<Model> pipelines[kDepth];
  static kilonet::Timeline<64> timeline;
  example::require(front.connect());
  example::require(back.connect());
  for (auto& pipeline : pipelines) example::require(pipeline.join(front[0], back[0]));

  for (std::uint32_t index = 0; index < example::kFrames + kDepth; ++index) {
    auto& pipeline = pipelines[index % kDepth];
    example::Frame<Model>& frame = frames[index % kDepth];
    if (pipeline.wait()) {
      example::print_result(pipeline, frame.digit());
      timeline.add(pipeline);
    }
    if (index < example::kFrames) example::require(frame.start(pipeline, index));
  }

  if (count < 2) return 0;
  std::FILE* const file = std::fopen(arguments[1], "w");
  if (file != nullptr) timeline.write_chrome_trace(example::sink_to(file), 1'000'000'000);
  if (file != nullptr && std::fclose(file) == 0) return 0;
  std::perror(arguments[1]);
  return 1;
}

// The Cortex-M4F: starts the frames, and runs group 1 while it waits for them.
#include "../pipelines/frame.hpp"
#include "board.hpp"
#include "halves.hpp"

namespace {

using kilonet::Status;
using Model = halves::Model<>;
using Clock = kilonet::CounterClock<board::kPsoc6Microseconds>;

static_assert(halves::kGroupCores[0] == kilonet::Core::kCortexM0Plus);

constexpr std::uint32_t kDepth = 2;
constexpr std::uint32_t kLongestWait = 100'000;

kilonet::Executor<halves::Group<0>, kilonet::OtherCore<kilonet::Psoc6Doorbell<8, 9>, Clock>> front;
kilonet::Executor<halves::Group<1>, kilonet::ThisCore<kilonet::NoDoorbell, Clock>> back;
kilonet::Pipeline<Model> pipelines[kDepth];
example::Frame<Model> frames[kDepth];

constexpr kilonet::TextSink kConsole = {[](void*, const char* text) { board::print(text); }};

bool failed(Status status) {
  if (status != Status::kOk) kilonet::TextLine(kConsole) << "error: " << to_string(status);
  return status != Status::kOk;
}

}  // namespace

int firmware_main() {
  if (failed(front.connect(board::shared<kilonet::Mailbox>(), kLongestWait)) ||
      failed(back.connect()))
    return 1;
  kilonet::TextLine(kConsole) << to_string(front[0].core()) << ", then "
                              << to_string(back[0].core());
  for (auto& pipeline : pipelines) {
    if (failed(pipeline.join(front[0], back[0]))) return 1;
  }

  for (std::uint32_t index = 0; index < example::kFrames + kDepth; ++index) {
    auto& pipeline = pipelines[index % kDepth];
    example::Frame<Model>& frame = frames[index % kDepth];
    if (index >= kDepth) {
      if (failed(pipeline.wait().status)) return 1;
      kilonet::TextLine(kConsole) << "frame " << pipeline.frame_index() << " shows "
                                  << frame.digit() << ", after "
                                  << static_cast<std::uint32_t>(pipeline.ticks()) << " us";
    }
    if (index < example::kFrames && failed(frame.start(pipeline, index))) return 1;
  }
  return 0;
}

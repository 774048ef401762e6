// Firmware behind `kilonet profile --split`: runs GROUP, and has the second core run the other.
#include "frames.hpp"

namespace {

using kilonet::NoDoorbell;
using kilonet::Status;

kilonet::Executor<net::Group<GROUP>, kilonet::ThisCore<NoDoorbell, harness::Clock>> here;
kilonet::Executor<net::Group<1 - GROUP>, kilonet::OtherCore<NoDoorbell, harness::Clock>> there;
kilonet::Pipeline<net::Model<>> pipelines[2];
harness::Buffers buffers[2];
harness::Arrivals arrivals;
kilonet::Timeline<64> timeline;

bool connect() {
  if (here.connect() != Status::kOk ||
      there.connect(board::shared<kilonet::Mailbox>(), kilonet::kForever) != Status::kOk)
    return false;
  kilonet::ExecutionObject* const stages[] = {&here[0], &there[0]};
  for (int i = 0; i < 2; ++i) {
    if (pipelines[i].join(*stages[GROUP], *stages[1 - GROUP]) != Status::kOk ||
        pipelines[i].set_buffers(buffers[i].inputs, buffers[i].outputs).status != Status::kOk)
      return false;
  }
  return true;
}

}  // namespace

/// Frames keep starting to the end, since the last ones would come out sooner with none behind
/// them.
int firmware_main() {
  if (!connect()) return 1;
  for (int frame = 0; frame < harness::kFrames + 2; ++frame) {
    auto& pipeline = pipelines[frame % 2];
    if (frame >= 2) {
      if (!pipeline.wait()) return 1;
      arrivals.cycles[frame - 2] = board::cycles();
      timeline.add(pipeline);
    }
    pipeline.set_frame_index(static_cast<std::uint32_t>(frame));
    if (pipeline.start() != Status::kOk) return 1;
  }
  arrivals.print();
  timeline.write_chrome_trace({[](void*, const char* text) { board::print(text); }}, 1'000'000);
  return 0;
}

// Sends frames to two_cores_second.cpp, which has group 1. It prints the cores, and the frames that
// came back right.
#include "board.hpp"
#include "counting.hpp"

namespace {

using kilonet::Status;

#ifdef ON_AN521
using Doorbell = kilonet::NoDoorbell;
#else
using Doorbell = kilonet::Psoc6Doorbell<8, 9>;
#endif
using Clock = kilonet::SysTickClock;

kilonet::Executor<counting::Group<0>, kilonet::ThisCore<kilonet::NoDoorbell, Clock>> front;
kilonet::Executor<counting::Group<1>, kilonet::OtherCore<Doorbell, Clock>> back;
kilonet::Pipeline<counting::Model> pipelines[3];

}  // namespace

int firmware_main() {
#ifdef ON_AN521
  board::start_second_core_of_an521();
  const std::uint64_t limit = kilonet::kForever;
#else
  const std::uint64_t limit = 100'000;
#endif
  Status status = front.connect();
  if (status == Status::kOk) status = back.connect(board::shared<kilonet::Mailbox>(), limit);
  for (auto& pipeline : pipelines) {
    if (status == Status::kOk) status = pipeline.join(front[0], back[0]);
  }
  const kilonet::TextSink console = {[](void*, const char* text) { board::print(text); }};
  kilonet::TextLine line(console);
  if (status != Status::kOk) {
    line << to_string(status);
    return 0;
  }
  line << to_string(front[0].core()) << " " << to_string(back[0].core()) << " "
       << static_cast<std::uint32_t>(counting::count_right_frames(pipelines, 500));
  return 0;
}

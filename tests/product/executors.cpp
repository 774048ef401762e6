// The statuses and the reports of executors and pipelines. One core plays both ends of a mailbox.
#include <cstdint>
#include <cstring>

#include "claim.hpp"
#include "counting.hpp"

namespace {

using counting::expected;
using counting::Group;
using kilonet::Status;
using testing::claim;

/// Each reading takes 10 ticks.
struct SteadyClock : kilonet::ClockDefaults {
  static inline std::uint32_t ticks = 0xFFFF'FF00;
  static std::uint32_t now() { return ticks += 10; }
};

/// The other core, which works while the caller is idle.
struct FarDoorbell : kilonet::NoDoorbell {
  static inline void (*serve)() = nullptr;
  static void idle() {
    if (serve != nullptr) serve();
  }
};

kilonet::Mailbox mailbox;

template <typename Model>
void serve() {
  static kilonet::Worker<Model, kilonet::NoDoorbell, SteadyClock> worker;
  worker.serve(mailbox);
}

using Here = kilonet::ThisCore<kilonet::NoDoorbell, SteadyClock>;
using There = kilonet::OtherCore<FarDoorbell, SteadyClock>;
using Pipeline = kilonet::Pipeline<counting::Model>;
using Kept = Group<1, kilonet::KeepAllLayers>;

constexpr std::uint32_t kLimit = 1000;
constexpr kilonet::TextSink kConsole = {[](void*, const char* text) { testing::print(text); }};

kilonet::Executor<Group<0>, Here, kilonet::Room<101, 1000>> front;
kilonet::Executor<Kept, There> back;
Pipeline pipeline;
counting::Frame frame;

static_assert(front.kParameters.need == 1 && front.kParameters.free == 100);
static_assert(front.kActivations.need == sizeof(Group<0>) && back.kActivations.free == 0);

void check_connecting() {
  std::memset(static_cast<void*>(&mailbox), 0xA5, sizeof mailbox);
  claim(front[0].start() == Status::kNotConnected, "start() without a core\n");
  claim(back.connect(mailbox, kLimit) == Status::kNoAnswer, "a core that never answers\n");
  FarDoorbell::serve = serve<counting::Stranger<1>>;
  claim(back.connect(mailbox, kLimit) == Status::kOtherModel, "an image of another model\n");
  FarDoorbell::serve = serve<Group<0>>;
  claim(back.connect(mailbox, kLimit) == Status::kOtherModel, "an image of another group\n");
  claim(front.connect() == Status::kOk && pipeline.join(front[0], back[0]) == Status::kNotConnected,
        "join() without a core\n");
  FarDoorbell::serve = serve<Kept>;
  claim(back.connect(mailbox, kLimit) == Status::kOk && back[0].core() == kilonet::this_core(),
        "connect()\n");

  static kilonet::Executor<counting::Stranger<0>, Here> stranger;
  claim(stranger.connect() == Status::kOk &&
            pipeline.join(stranger[0], back[0]) == Status::kOtherModel,
        "a stage of another model\n");
  claim(pipeline.join(back[0], front[0]) == Status::kWrongGroups &&
            pipeline.join(front[0]) == Status::kWrongGroups,
        "groups out of order\n");
  claim(pipeline.join(front[0], back[0]) == Status::kOk, "join()\n");
}

void check_one_frame() {
  kilonet::Byte small[3] = {};
  claim(pipeline.wait().status == Status::kNotStarted && pipeline.start() == Status::kNoBuffers,
        "nothing to wait for\n");
  claim(pipeline.set_buffers(frame.input, small).status == Status::kTooSmall &&
            pipeline.start() == Status::kNoBuffers,
        "a small buffer\n");
  float reals[16] = {};
  claim(pipeline.set_buffers(reals, frame.output).status == Status::kWrongType, "other values\n");
  claim(frame.start(pipeline, 7) == Status::kOk && !pipeline.is_done(), "start()\n");
  claim(pipeline.start() == Status::kBusy &&
            pipeline.set_buffers(small, small).status == Status::kBusy,
        "a second start\n");
  claim(pipeline.wait() && frame.output[0] == expected(7, 0) && pipeline.frame_index() == 7 &&
            pipeline.output_ready(),
        "wait()\n");
  claim(pipeline.ticks() == 20 && pipeline.time_span(1).ticks == 10, "the time\n");
  claim(!pipeline.layer_output(0) && pipeline.layer_output(1).raw(0) == expected(7, 0) &&
            !pipeline.layer_output(2) && !pipeline.layer_output(-1),
        "layer outputs\n");
  claim(!pipeline.wait(), "a second wait\n");
  claim(frame.start(pipeline, 5) == Status::kOk && pipeline.wait() &&
            frame.output[0] == expected(5, 1),
        "the state\n");
  pipeline.reset();
  claim(frame.start(pipeline, 5) == Status::kOk && pipeline.wait() &&
            frame.output[0] == expected(5, 0),
        "reset()\n");
}

void check_a_core_that_stops() {
  FarDoorbell::serve = nullptr;
  claim(frame.start(pipeline, 1) == Status::kOk && pipeline.wait().status == Status::kNoAnswer &&
            pipeline.start() == Status::kBusy,
        "a core that stops\n");
  FarDoorbell::serve = serve<Kept>;
  claim(pipeline.wait() && frame.output[0] == expected(1, 1), "a late answer\n");
  claim(frame.start(pipeline, 2) == Status::kOk && back.connect(mailbox, kLimit) == Status::kOk &&
            pipeline.wait().status == Status::kDropped,
        "connecting again\n");
  claim(frame.start(pipeline, 3) == Status::kOk && pipeline.wait() &&
            frame.output[0] == expected(3, 0),
        "a fresh start\n");
  claim(front.connect() == Status::kOk && frame.start(pipeline, 4) == Status::kOk &&
            pipeline.wait() && frame.output[0] == expected(4, 0),
        "one stage connected again\n");
  claim(frame.start(pipeline, 5) == Status::kOk && front.connect() == Status::kOk &&
            pipeline.wait().status == Status::kDropped && frame.start(pipeline, 6) == Status::kOk &&
            pipeline.wait() && frame.output[0] == expected(6, 0),
        "a frame dropped before its last stage\n");
}

void check_a_full_queue() {
  static Pipeline many[kilonet::detail::kMostQueuedFrames];
  static counting::Frame frames[kilonet::detail::kMostQueuedFrames];
  many[0].reset();
  for (int i = 0; i < kilonet::detail::kMostQueuedFrames; ++i)
    claim(many[i].join(front[0], back[0]) == Status::kOk &&
              frames[i].start(many[i], i) == Status::kOk,
          "a queue\n");
  claim(!pipeline.layer_output(1) && pipeline.start() == Status::kBusy, "a full queue\n");
  for (int i = kilonet::detail::kMostQueuedFrames; i-- > 0;)
    claim(many[i].wait() && frames[i].output[0] == expected(i, i), "waiting in another order\n");
}

void print_reports() {
  front.print_memory(kConsole);
  static kilonet::Timeline<4> timeline;
  SteadyClock::ticks = 0xFFFF'FF00;
  for (int i = 0; i < 3; ++i) {
    claim(frame.start(pipeline, i) == Status::kOk && pipeline.wait(), "a frame\n");
    timeline.add(pipeline);
  }
  timeline.write_chrome_trace(kConsole, 4'000'000);
}

}  // namespace

int firmware_main() {
  check_connecting();
  check_one_frame();
  check_a_core_that_stops();
  check_a_full_queue();
  print_reports();
  return 0;
}

// State and the caller's memory. `kept` is keras3_stream_gru with --stream, `stream` the same with
// --keep-io=false too, and `net` is uint8_at_both_ends. It prints each claim that fails.
#include <algorithm>
#include <array>
#include <cstdint>

#include "claim.hpp"
#include "kept.hpp"
#include "net.hpp"
#include "stream.hpp"

namespace {

using kilonet::Status;
using testing::claim;
using Stream = stream::Model<>;
using Step = std::array<float, 3>;

constexpr Step kFirst = {0.5F, -1, 2};
constexpr Step kSecond = {-0.25F, 0.75F, 1};

template <typename Model>
Step feed(Model& model, const Step& input) {
  Step output = {};
  claim(model.run(input, output) == Status::kOk, "run succeeds");
  return output;
}

void check_state() {
  static Stream model;
  static Stream other;
  static_assert(sizeof model == Stream::kScratchBytes + Stream::kStateBytes);
  Stream::State fresh;
  Stream::State saved;
  model.save_state(fresh);
  const Step first = feed(model, kFirst);
  model.save_state(saved);
  const Step second = feed(model, kFirst);
  claim(first != second, "the state carries");

  claim(other.restore_state(saved) == Status::kOk && feed(other, kFirst) == second,
        "another object goes on from a saved state");
  model.reset();
  claim(feed(model, kFirst) == first, "reset returns to the start");
  fresh.model ^= 1;
  claim(model.restore_state(fresh) == Status::kOtherModel && feed(model, kFirst) == second,
        "another model's state changes nothing");
  fresh.model ^= 1;
  claim(model.restore_state(fresh) == Status::kOk && feed(model, kFirst) == first,
        "a state saved before any run is the start");
}

kilonet::ScratchFor<Stream, kept::Model<>, net::Model<>> area;

void check_shared_scratch() {
  static Stream alone;
  static stream::Model<kilonet::SharedScratch<area>> sharing;
  static kept::Model<kilonet::SharedScratch<area>> keeping;
  static net::Model<kilonet::SharedScratch<area>> intruder;
  static_assert(sizeof sharing == Stream::kStateBytes);
  static_assert(sizeof keeping == Stream::kStateBytes + decltype(keeping)::kPortBytes);

  keeping.set_input(kSecond.data());
  for (int step = 0; step < 3; ++step) {
    const Step expected = feed(alone, kSecond);
    claim(feed(sharing, kSecond) == expected, "a shared scratch gives the same outputs");
    keeping.run();
    std::fill(std::begin(area.bytes), std::end(area.bytes), 0xFF);
    intruder.run();
    claim(std::equal(expected.begin(), expected.end(), keeping.output().data()),
          "kept inputs and outputs outlive other runs");
  }
}

void check_borrowed_scratch() {
  static Stream owner;
  static stream::Model<kilonet::BorrowedScratch> model;
  static kilonet::ScratchArea<Stream::kScratchBytes + 8> memory;
  claim(model.run() == Status::kNoScratch && model.set_input(kFirst.data()) == Status::kNoScratch &&
            model.input().data() == nullptr,
        "without scratch nothing is written");
  const kilonet::BufferStatus small = model.use_scratch(memory.bytes, Stream::kScratchBytes - 1);
  claim(small == Status::kTooSmall && small.needed_bytes == Stream::kScratchBytes,
        "a small scratch is refused with the size");
  claim(model.use_scratch(memory.bytes + 4, Stream::kScratchBytes) == Status::kMisaligned &&
            model.run() == Status::kNoScratch,
        "a misaligned scratch is refused");
  claim(model.use_scratch(memory.bytes + 8, Stream::kScratchBytes) == Status::kOk &&
            feed(model, kFirst) == feed(owner, kFirst),
        "a borrowed scratch gives the same outputs");
}

void check_buffers() {
  static net::Model<> model;
  static constexpr std::uint8_t kInFlash[12] = {1, 200, 3, 99, 5, 60, 7, 8, 255, 10, 11, 12};
  constexpr std::size_t kOutputs = net::Model<>::Output<>::kSize;
  std::uint8_t output[kOutputs + 1] = {};
  const kilonet::BufferStatus small = model.run(kInFlash, kilonet::Span(output, kOutputs - 1));
  claim(small == Status::kTooSmall && small.needed_bytes == kOutputs && output[0] == 0,
        "a small output is refused with the size");
  claim(model.run(kilonet::Span(kInFlash, 11), output).needed_bytes == 12,
        "a small input is refused with the size");

  claim(model.run(kInFlash, output) == Status::kOk && output[kOutputs] == 0,
        "run stays within the output");
  std::copy(kInFlash, kInFlash + 12, model.input().data());
  model.run();
  claim(std::equal(output, output + kOutputs, model.output().data()),
        "buffers give the same outputs as views");
}

}  // namespace

int firmware_main() {
  check_state();
  check_shared_scratch();
  check_borrowed_scratch();
  check_buffers();
  return 0;
}

// Contexts, failures and descriptors. The header is that of the fixture custom_operator.
#include <array>

#include "custom.hpp"
#include "foreign_kernels.hpp"

namespace {

using kilonet::Scale;
using testing::claim;
using testing::OpenLayer;
using testing::Status;

struct Switchboard {
  Status answer = Status::kOk;
  int calls = 0;
};

/// Of each channel: its least value plus an offset, and its greatest less the first option.
struct Extremes {
  static constexpr bool takes(const OpenLayer& layer) { return layer.is_custom("Extremes"); }

  static Status run(Switchboard& board, const OpenLayer& layer) {
    ++board.calls;
    claim(layer.options.size() == 3 && layer.options[2] == 255 && layer.index == 1,
          "the options\n");
    claim(layer.input().rank == 4 && layer.output(1).scale().value() == 0.5F, "the tensors\n");
    for (int channel = 0; channel < 3; ++channel) {
      std::int8_t low = INT8_MAX;
      std::int8_t high = INT8_MIN;
      for (int pixel = 0; pixel < 16; ++pixel) {
        const auto value = layer.input().get<std::int8_t>(0, pixel / 4, pixel % 4, channel);
        low = std::min(low, value);
        high = std::max(high, value);
      }
      static_cast<std::int8_t*>(layer.output(0).writable())[channel] =
          static_cast<std::int8_t>(low + layer.input(1).get<std::int32_t>(channel));
      static_cast<std::int8_t*>(layer.output(1).writable())[channel] =
          static_cast<std::int8_t>(high - layer.options[0]);
    }
    return board.answer;
  }
};

struct Prefix {
  static constexpr bool takes(const OpenLayer& layer) { return layer.is_custom("Extreme"); }
  static Status run(const OpenLayer& /*layer*/) { return Status::kDamaged; }
};

using Model = custom::Model<kilonet::Context<Switchboard>, kilonet::Accelerator<Prefix, Extremes>,
                            kilonet::Stepwise>;
static_assert(!Model::is_offloaded(0) && Model::is_offloaded(1) && !Model::is_offloaded(2));

using Bytes = std::array<std::int8_t, 3>;

void check_a_custom_operator() {
  static Model model;
  static Switchboard board;
  Switchboard other;
  std::int8_t input[48];
  for (int i = 0; i < 48; ++i) input[i] = static_cast<std::int8_t>(i - 20);
  Bytes low = {};
  Bytes high = {};
  claim(model.run() == Status::kNoContext, "no context\n");
  claim(model.set_context(board) == Status::kOk && model.set_context(other) == Status::kAlreadySet,
        "set_context()\n");
  model.reset();

  board.answer = Status::kKernelFailed;
  claim(model.run(input, low, high).status == Status::kKernelFailed && low == Bytes{},
        "a failure\n");
  claim(model.run_next().status == Status::kOk && model.run_next().status == Status::kKernelFailed,
        "a failed step\n");
  board.answer = Status::kOk;
  claim(model.run(input, low, high).status == Status::kOk && low == Bytes{-19, -17, -15} &&
            high == Bytes{20, 21, 22},
        "the outputs\n");
  claim(board.calls == 3 && other.calls == 0, "the context\n");
}

void check_a_failure_in_an_executor() {
  static kilonet::Executor<Model, kilonet::ThisCore<>> executor;
  static Switchboard board = {Status::kKernelFailed};
  std::int8_t input[48] = {};
  std::int8_t outputs[6] = {};
  executor.model().set_context(board);
  claim(executor.connect() == Status::kOk &&
            executor[0].set_buffers(input, outputs).status == Status::kOk &&
            executor[0].start() == Status::kOk &&
            executor[0].wait().status == Status::kKernelFailed,
        "a failure in an executor\n");
}

void check_the_device_guards_its_memory() {
  static example::Device device;
  kilonet::Byte outside[4] = {1, 2, 3, 4};
  kilonet::Byte* const last = device.local().end() - 3;
  device.copy_in(last, outside, 4);
  claim(device.finish() == Status::kKernelFailed && *last == 0, "a copy past the end\n");
  device.copy_in(last, outside, 3);
  claim(device.finish() == Status::kOk && *last == 1, "a copy up to the end\n");
  example::Command command = {
      kilonet::Operator::kMaxPool2D, {0, 1, 1, 4, 0}, {}, {4, 1, 1, 4, 0}, 0, 0, 0, {}, {}, {}};
  claim(device.execute(command) == Status::kOk, "a command\n");
  command.input.address = device.address_of(outside);
  claim(device.execute(command) == Status::kKernelFailed, "an operand outside\n");
}

// 2^31 - 1 rounds up to 2^15, which needs one more shift.
static_assert(Scale{INT32_MAX, 31}.narrowed(15).mantissa == 1 << 14 &&
              Scale{INT32_MAX, 31}.narrowed(15).shift == 14);
constexpr Scale kChannels[] = {{1, 0}, {0x1234'5678, 30}};
constexpr kilonet::TensorRef kBias = {nullptr, kilonet::Element::kInt32, 1,        {2}, {1},
                                      0,       {0x7654'3210, 35},        kChannels};
static_assert(kBias.scale(1, 15).mantissa == 0x48D1 * 0x7654 &&
              kBias.scale(1, 15).shift == 16 + 19);

}  // namespace

int firmware_main() {
  check_a_custom_operator();
  check_a_failure_in_an_executor();
  check_the_device_guards_its_memory();
  testing::print("done\n");
  return 0;
}

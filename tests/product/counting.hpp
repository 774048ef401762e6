// A model of two groups whose layers are kernels of the tests. Each adds its count of runs to a
// number, so that a frame which is lost, doubled or out of order changes all later results.
#pragma once

#include <cstdint>
#include <kilonet/kilonet.hpp>

namespace counting {

using Number = kilonet::Tensor<kilonet::Int32, 1>;

/// Called in each run, if it is set.
inline void (*delay)() = nullptr;

/// out = 3 * in + the runs since the reset.
struct Count {
  using Inputs = kilonet::List<Number, Number>;
  using Outputs = Inputs;
  using Constants = kilonet::detail::NoConstants;
  static constexpr int kWorkspaceBytes = 0;

  static constexpr int lead(int /*output*/, int /*input*/) { return 0; }

  static void run(Constants /*none*/, const void* in, const void* runs, void* out,
                  void* next_runs) {
    if (delay != nullptr) delay();
    const auto count = kilonet::detail::load<std::int32_t>(runs);
    kilonet::detail::store(out, 0, 3 * kilonet::detail::load<std::int32_t>(in) + count);
    kilonet::detail::store(next_runs, 0, count + 1);
  }
};

struct Clear {
  using Inputs = kilonet::List<>;
  using Outputs = kilonet::List<Number>;
  using Constants = kilonet::detail::NoConstants;
  static constexpr int kWorkspaceBytes = 0;

  static constexpr int lead(int /*output*/, int /*input*/) { return 0; }
  static void run(Constants /*none*/, void* runs) {
    kilonet::detail::store<std::int32_t>(runs, 0, 0);
  }
};

template <int Index, std::uint64_t Identity>
struct Graph : kilonet::GraphDefaults {
  using Place = kilonet::At<0>;
  using Runs = kilonet::InState<4>;
  using Inputs = kilonet::List<kilonet::Port<Number, Place>>;
  using Outputs = Inputs;
  using Steps = kilonet::List<kilonet::Step<Count, nullptr, Place, Runs, Place, Runs>>;
  using Starts = kilonet::List<kilonet::Step<Clear, nullptr, Runs>>;
  static constexpr int kScratchBytes = 8;
  static constexpr int kStateBytes = 8;
  static constexpr int kGroup = Index;
  static constexpr int kGroupCount = 2;
  static constexpr std::uint64_t kIdentity = Identity;
  static constexpr std::uint64_t kModelHash = 0;
  static constexpr std::uint64_t kStructureHash = 0;
  static constexpr kilonet::detail::NoConstants kConstants = {};
  static constexpr const kilonet::detail::NoConstants& constants() { return kConstants; }
};

template <int Index, typename... Policies>
using Group = kilonet::Model<Graph<Index, 1>, Policies...>;
using Model = kilonet::SplitModel<Group<0>, Group<1>>;
/// Of another header.
template <int Index>
using Stranger = kilonet::Model<Graph<Index, 2>>;

/// The result of the frame that comes so many `runs` after a reset.
constexpr std::int32_t expected(std::int32_t input, std::int32_t runs) {
  return 9 * input + 4 * runs;
}

struct Frame {
  std::int32_t input[1];
  std::int32_t output[1];

  kilonet::Status start(kilonet::FrameRunner& runner, std::int32_t value) {
    input[0] = value;
    runner.set_frame_index(static_cast<std::uint32_t>(value));
    const kilonet::Status status = runner.set_buffers(input, output).status;
    return status == kilonet::Status::kOk ? runner.start() : status;
  }
};

/// Sends frames through pipelines in turn, and counts those that come back right.
template <int Depth>
int count_right_frames(kilonet::Pipeline<Model> (&pipelines)[Depth], int count) {
  static Frame frames[Depth];
  int right = 0;
  for (int index = 0; index < count + Depth; ++index) {
    kilonet::FrameRunner& pipeline = pipelines[index % Depth];
    Frame& frame = frames[index % Depth];
    if (delay != nullptr) delay();
    if (pipeline.wait() && pipeline.frame_index() == static_cast<std::uint32_t>(right) &&
        frame.output[0] == expected(right, right))
      ++right;
    if (index < count && frame.start(pipeline, index) != kilonet::Status::kOk) break;
  }
  return right;
}

}  // namespace counting

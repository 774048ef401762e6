// Taps, kept layers and stepping, alone and together. It prints the claims that do not hold.
#include <algorithm>
#include <cstring>

#include "claim.hpp"
#include "stream.hpp"

namespace {

using namespace kilonet;
using testing::claim;

using Plain = stream::Model<>;
constexpr int kLast = Plain::kLayerCount - 1;
static_assert(Plain::find_layer(Plain::layer(kLast).name) == kLast);
static_assert(Plain::find_layer("no such layer") == -1 && Plain::layer(kLast + 1).size == 0);
static_assert(detail::is_named("a + bc + d", "bc") && !detail::is_named("a + bc + d", "b") &&
              !detail::is_named("a + bc + d", "c"));

template <typename Model>
void write_input(Model& model, int frame) {
  const float values[] = {0.5F, static_cast<float>(frame) / 4, -1};
  model.set_input(values);
}

template <typename Model>
float run_frame(Model& model, int frame) {
  write_input(model, frame);
  model.run();
  return model.output_value(0);
}

/// The first output of a model that starts afresh with this frame.
float fresh(int frame) {
  Plain model;
  return run_frame(model, frame);
}

void check_stepping() {
  static ScratchFor<Plain> area;
  static stream::Model<Stepwise, SharedScratch<area>> model;
  Plain plain;
  for (int frame = 0; frame < 7; ++frame) {
    write_input(model, frame);
    int calls = 1;
    for (; !model.run_next().done; ++calls) claim(model.next_layer() == calls, "next_layer");
    claim(calls == Plain::kLayerCount, "a call runs one layer");
    area = {};
    claim(model.output_value(0) == run_frame(plain, frame), "steps carry and reset the state");
  }

  Plain::State saved;
  write_input(model, 1);
  model.run_next();
  model.save_state(saved);
  plain.restore_state(saved);
  claim(run_frame(plain, 2) == fresh(2), "a half-written state is saved as the initial one");
  write_input(model, 2);
  claim(model.next_layer() == 0, "set_input abandons a run");
  model.run();
  claim(model.output_value(0) == fresh(2), "an abandoned run leaves the initial state");

  stream::Model<BorrowedScratch, Stepwise> homeless;
  const Progress progress = homeless.run_next();
  claim(progress.done && progress.status == Status::kNoScratch, "no scratch ends the loop");
}

void check_taking_turns() {
  static ScratchFor<Plain> area;
  static stream::Model<Stepwise, Taps, SharedScratch<area>> model;
  static stream::Model<SharedScratch<area>> other;
  write_input(model, 1);
  model.run_next();
  claim(other.run() == Status::kOk, "another model may run between two steps");
  const Progress spoilt = model.run_next();
  claim(spoilt.done && spoilt.status == Status::kScratchInUse, "that ends the stepped run");

  Status interrupting = Status::kOk;
  model.set_tap([](void* status,
                   const LayerOutput& /*output*/) { *static_cast<Status*>(status) = other.run(); },
                &interrupting);
  claim(run_frame(model, 2) == fresh(2) && interrupting == Status::kScratchInUse,
        "a run in the middle of another is refused, and spoils nothing");
  claim(other.run() == Status::kOk, "the scratch is free after a run");
}

void check_all_together() {
  using Model = stream::Model<Taps, BorrowedScratch, KeepAllLayers, Profiler<>, Stepwise>;
  static Model model;
  static ScratchFor<Plain> area;
  const auto* const bytes = reinterpret_cast<const Byte*>(&model);
  claim(std::all_of(bytes, bytes + sizeof model, [](Byte byte) { return byte == 0; }), "zeros");
  claim(!model.kept(0), "nothing is kept before a run");

  float seen[Plain::kLayerCount] = {};
  model.use_scratch(&area, sizeof area);
  model.set_tap(
      [](void* firsts, const LayerOutput& output) {
        static_cast<float*>(firsts)[output.index] = output.value(0);
      },
      seen);
  write_input(model, 3);
  while (!model.run_next().done) continue;
  area = {};
  claim(seen[kLast] == fresh(3), "the last tap sees the output");
  for (int i = 0; i <= kLast; ++i)
    claim(model.kept(i).value(0) == seen[i], "copies outlast scratch");
  claim(model.timing().frames == 1 && model.timing(kLast).last > 0, "a stepped run is one frame");

  model.set_tap(nullptr);
  run_frame(model, 4);
  claim(seen[kLast] == fresh(3) && model.kept(kLast).value(0) != fresh(3), "a tap can be ended");
}

void check_one_kept_layer() {
  stream::Model<KeepLayers<kLast>> model;
  static_assert(decltype(model)::kKeptBytes == Plain::Output<>::kBytes);
  run_frame(model, 1);
  claim(!model.kept(0) && !model.kept(-1) && !model.kept(kLast + 1), "others are not kept");
  Byte copy[Plain::Output<>::kBytes] = {};
  claim(model.kept(kLast).copy_to(copy, sizeof copy - 1).needed_bytes == sizeof copy, "too small");
  claim(model.kept(0).copy_to(copy, sizeof copy) == Status::kNoRun, "nothing to copy");
  model.kept(kLast).copy_to(copy, sizeof copy);
  const void* const output = model.output().data();
  claim(std::memcmp(copy, output, sizeof copy) == 0, "copy_to");
}

void check_a_model_written_by_hand() {
  using Q4 = Q<std::int16_t, 4>;
  using Halve = MaxPool2D<Tensor<Q4, 4, 1, 1>, Tensor<Q4, 2, 1, 1>, Window<Axis<2, 2>, Axis<1>>>;
  using Peak = MaxPool2D<Tensor<Q4, 2, 1, 1>, Tensor<Q4, 1, 1, 1>, Window<Axis<2>, Axis<1>>>;
  Model<Sequential<Halve, Peak>, KeepAllLayers, Profiler<>> model;
  const float values[] = {-2, -1.5F, 3, 0};
  model.set_input(values);
  model.run();
  model.print_profile();
  const LayerOutput first = model.kept(0);
  claim(first.raw(0) == -24 && first.value(1) == 3, "values by hand");
  claim(first.info.is_q && first.info.fraction_bits == 4 && first.info.element == Element::kInt16 &&
            first.info.rank == 3 && first.info.dim(0) == 2,
        "format by hand");
}

}  // namespace

int firmware_main() {
  check_stepping();
  check_taking_turns();
  check_all_together();
  check_one_kept_layer();
  check_a_model_written_by_hand();
  return 0;
}

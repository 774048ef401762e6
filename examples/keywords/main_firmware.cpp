// Makes features from each block of the microphone, runs a streamed model, and prints keywords.
#include "audio.hpp"
#include "board.hpp"
#include "keywords.hpp"
#include "microphone.hpp"

namespace {

namespace signal = kilonet::signal;

#ifdef __ARM_FP
using Arithmetic = signal::Float;
#else
using Arithmetic = signal::Fixed;
#endif

static_assert(audio::kSettings.sample_rate == microphone::kRate);

constexpr const char* kClasses[] = {"other", "yes", "no", "stop"};
constexpr int kColumnsPerOutput = 4;
constexpr signal::Detection kDetection = {
    0.85,                                                          // threshold
    signal::outputs_in(160, audio::kSettings, kColumnsPerOutput),  // smoothing
    signal::outputs_in(600, audio::kSettings, kColumnsPerOutput),  // hold_off
    1 << 0,                                                        // ignored
};

signal::Stream<audio::kSettings, Arithmetic> features;
keywords::Model<> model;
signal::Detector<kDetection, keywords::Model<>::Output<0>> detector;

void report(int keyword, std::uint32_t samples) {
  board::print(kClasses[keyword]);
  board::print(" at ");
  board::print_number(samples / (microphone::kRate / 1000));
  board::print(" ms\n");
}

}  // namespace

int firmware_main() {
  if (!microphone::start()) {
    board::print("error: the recording is not a WAV file of one channel in 16 bits at 16000 Hz\n");
    return 1;
  }
  std::uint32_t samples = 0;
  std::uint32_t busy = 0;
  while (const std::int16_t* const block = microphone::next_block()) {
    const std::uint32_t start = board::cycles();
    samples += microphone::kBlockSamples;
    features.push(block, microphone::kBlockSamples, [&](const auto& column) {
      column.write_to(model);
      model.run();
      if (!model.output_ready()) return;
      const int keyword = detector.update(model.output().data());
      if (keyword != signal::kNothing) report(keyword, samples);
    });
    busy += board::cycles() - start;
  }
  board::print("cycles_per_second", samples == 0 ? 0 : busy / samples * microphone::kRate);
  board::print("overruns", microphone::overruns());
  return microphone::overruns() == 0 ? 0 : 1;
}

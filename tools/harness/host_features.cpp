// Behind `kilonet features`: reads clips of SAMPLES each from one file, and writes their
// spectrograms.
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <vector>

#include "audio.hpp"

int main(int /*count*/, char** arguments) {
  constexpr int kFrames = audio::kSettings.frames_in(SAMPLES);
  constexpr int kValues = audio::kSettings.values();
  using Input = kilonet::Tensor<kilonet::Float32, kFrames * kValues>;
  const auto spectrogram = std::make_unique<audio::Spectrogram<Input>>();
  std::vector<std::int16_t> clip(SAMPLES);
  std::vector<float> values(Input::kSize);

  std::ifstream in(arguments[1], std::ios::binary);
  std::ofstream out(arguments[2], std::ios::binary);
  while (in.read(reinterpret_cast<char*>(clip.data()), std::streamsize{2} * SAMPLES)) {
    const int early = spectrogram->push(clip.data(), clip.size());
    if (early + spectrogram->finish() != kFrames || !spectrogram->write(values.data())) return 1;
    out.write(reinterpret_cast<const char*>(values.data()), Input::kBytes);
  }
  if (in.eof() && out.flush()) return 0;
  std::perror("writing the features");
  return 1;
}

#include "audio/recordings.hpp"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostSamples = 1 << 28;

/// libsndfile reads what is there. A pipe writes the length as unknown, which is 2 GiB or so.
void require_whole(SNDFILE* file, const Path& path) {
  SF_CHUNK_INFO data = {"data", 4, 0, nullptr};
  SF_CHUNK_ITERATOR* const chunk = sf_get_chunk_iterator(file, &data);
  if (chunk != nullptr && sf_get_chunk_size(chunk, &data) == SF_ERR_NO_ERROR &&
      data.datalen < 0x7FFF'0000 && data.datalen > fs::file_size(path))
    refuse("it is cut short of its {} bytes of sound; copy it again", with_commas(data.datalen));
}

float sample_of(const float* channels, int count, std::optional<int> channel) {
  if (channel == kMeanOfChannels)
    return std::accumulate(channels, channels + count, 0.0F) / static_cast<float>(count);
  if (channel.value_or(0) >= count)
    refuse("it has {} channel(s), counted from 0; give another --channel", count);
  if (!channel && !std::equal(channels + 1, channels + count, channels))
    refuse("its {} channels differ; choose by --channel 0, 1, ... or --channel mean", count);
  return channels[channel.value_or(0)];
}

}  // namespace

std::vector<std::int16_t> read_recording(const Path& path, int sample_rate,
                                         std::optional<int> channel) {
  SF_INFO info = {};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(
      sf_open(fs::absolute(path).c_str(), SFM_READ, &info), sf_close);
  if (!file) refuse("it cannot be read as sound ({}); save it as a WAV file", sf_strerror(nullptr));
  if (info.samplerate != sample_rate) {
    refuse(
        "its sample rate is {} Hz, not {} Hz; resample it, or give --rate {} if the microphone has "
        "that",
        info.samplerate, sample_rate, info.samplerate);
  }

  require_whole(file.get(), path);

  constexpr sf_count_t kBlock = 4096;
  std::vector<float> block(kBlock * info.channels);
  std::vector<std::int16_t> samples;
  while (const sf_count_t count = sf_readf_float(file.get(), block.data(), kBlock)) {
    for (sf_count_t i = 0; i < count; ++i) {
      const float sample = sample_of(&block[i * info.channels], info.channels, channel);
      // Resampling may overshoot a little, and a microphone would clip that.
      if (!(std::abs(sample) <= 1.1F))
        refuse("it has the sample {}, and full scale is 1; scale it, or save it in 16 bits",
               sample);
      samples.push_back(
          static_cast<std::int16_t>(std::clamp(std::lrint(sample * 32768), -32768L, 32767L)));
    }
    if (samples.size() > kMostSamples)
      refuse("it has over {} samples; cut it into parts", with_commas(kMostSamples));
  }
  if (sf_error(file.get()) != SF_ERR_NO_ERROR)
    refuse("it is damaged ({}); save it again", sf_strerror(file.get()));
  return samples;
}

}  // namespace kilonet::compiler

#include "audio/recordings.hpp"

#include <sndfile.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>

#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostSamples = 1 << 28;

/// Without those whose names hide them, as macOS leaves beside each file.
std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string()[0] != '.') entries.push_back(entry.path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool is_wav(const Path& path) {
  return strcasecmp(path.extension().c_str(), ".wav") == 0 && !fs::is_directory(path);
}

std::vector<Path> wavs_below(const Path& folder, int depth = 0) {
  concerning(folder.string(), [&] { require_shallow(depth); });
  std::vector<Path> found;
  for (const Path& entry : entries_of(folder)) {
    if (is_wav(entry)) found.push_back(entry);
    if (!fs::is_directory(entry)) continue;
    const std::vector<Path> inner = wavs_below(entry, depth + 1);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

/// Folders of one name, in different places, are one class.
Recordings by_class(const std::vector<Path>& folders) {
  std::map<std::string, std::vector<Path>> classes;
  for (const Path& folder : folders) {
    const std::vector<Path> files = wavs_below(folder);
    if (files.empty())
      refuse("{}: it holds no .wav file, and as a class would shift the labels; fill or remove it",
             folder.string());
    std::vector<Path>& all =
        classes[(fs::absolute(folder) / "").lexically_normal().parent_path().filename()];
    all.insert(all.end(), files.begin(), files.end());
  }
  Recordings recordings;
  for (const auto& [name, files] : classes) {
    recordings.files.insert(recordings.files.end(), files.begin(), files.end());
    recordings.labels.resize(recordings.files.size(),
                             static_cast<std::int32_t>(recordings.classes.size()));
    recordings.classes.push_back(name);
  }
  return recordings;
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

Recordings find_recordings(const std::vector<std::string>& paths) {
  std::vector<Path> entries(paths.begin(), paths.end());
  const bool is_one_folder = entries.size() == 1 && fs::is_directory(entries[0]);
  if (is_one_folder) entries = entries_of(entries[0]);
  std::vector<Path> folders;
  Recordings loose;
  for (const Path& entry : entries) {
    if (fs::is_directory(entry)) {
      folders.push_back(entry);
    } else if (!is_one_folder || is_wav(entry)) {
      loose.files.push_back(entry);
    }
  }
  if (folders.empty() && loose.files.empty())
    refuse("{}: it holds no .wav file; name another folder", paths[0]);
  if (!folders.empty() && !loose.files.empty()) {
    refuse("{}: it lies beside the class {}, and has none; move it into a class's folder",
           loose.files[0].string(), literal(folders[0].filename().string()));
  }
  return folders.empty() ? loose : by_class(folders);
}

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

  constexpr sf_count_t kBlock = 4096;
  std::vector<float> block(kBlock * info.channels);
  std::vector<std::int16_t> samples;
  while (const sf_count_t count = sf_readf_float(file.get(), block.data(), kBlock)) {
    for (sf_count_t i = 0; i < count; ++i) {
      const float sample = sample_of(&block[i * info.channels], info.channels, channel);
      // Resampling may overshoot a little, and a microphone would clip that.
      if (!(std::abs(sample) <= 2))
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

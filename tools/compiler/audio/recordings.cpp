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

/// Any other kind than WAV is read too, or refused, so that none is left out unnoticed.
bool is_sound(const Path& path) {
  constexpr const char* kEndings[] = {".wav", ".wave", ".flac", ".ogg", ".opus",
                                      ".mp3", ".m4a",  ".aif",  ".aiff"};
  const auto ends_it = [&](const char* ending) {
    return strcasecmp(path.extension().c_str(), ending) == 0;
  };
  return std::any_of(std::begin(kEndings), std::end(kEndings), ends_it) && !fs::is_directory(path);
}

std::vector<Path> sounds_below(const Path& folder, int depth = 0) {
  concerning(folder.string(), [&] { require_shallow(depth); });
  std::vector<Path> found;
  for (const Path& entry : entries_of(folder)) {
    if (is_sound(entry)) found.push_back(entry);
    if (!fs::is_directory(entry)) continue;
    const std::vector<Path> inner = sounds_below(entry, depth + 1);
    found.insert(found.end(), inner.begin(), inner.end());
  }
  return found;
}

std::vector<Path> folder_names_in(const Path& folder) {
  std::vector<Path> names;
  for (const Path& entry : entries_of(folder)) {
    if (fs::is_directory(entry)) names.push_back(entry.filename());
  }
  return names;
}

/// Folders of one name, in different places, are one class.
Recordings by_class(const std::vector<Path>& folders) {
  if (folders.size() > 1 && !folder_names_in(folders[0]).empty() &&
      folder_names_in(folders[0]) == folder_names_in(folders[1])) {
    fmt::print(
        stderr,
        "kilonet: note: {} and {} count as classes; if the folders within them are, name those\n",
        literal(folders[0].string()), literal(folders[1].string()));
  }
  std::map<std::string, std::vector<Path>> classes;
  for (const Path& folder : folders) {
    const std::vector<Path> files = sounds_below(folder);
    if (files.empty())
      refuse("{}: it holds no sound file, and as a class would shift the labels; fill or remove it",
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

Recordings find_recordings(const std::vector<std::string>& paths) {
  std::vector<Path> entries(paths.begin(), paths.end());
  const bool is_one_folder = entries.size() == 1 && fs::is_directory(entries[0]);
  if (is_one_folder) entries = entries_of(entries[0]);
  std::vector<Path> folders;
  Recordings loose;
  for (const Path& entry : entries) {
    if (fs::is_directory(entry)) {
      folders.push_back(entry);
    } else if (!is_one_folder || is_sound(entry)) {
      loose.files.push_back(entry);
    }
  }
  if (folders.empty() && loose.files.empty())
    refuse("{}: it holds no sound file; name another folder", paths[0]);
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

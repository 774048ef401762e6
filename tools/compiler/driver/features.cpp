#include "driver/features.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "audio/classes.hpp"
#include "audio/features.hpp"
#include "audio/recordings.hpp"
#include "driver/verbs.hpp"
#include "support/archive.hpp"
#include "support/progress.hpp"
#include "support/refusal.hpp"
#include "support/text.hpp"

namespace kilonet::compiler {
namespace {

struct Clips {
  std::string pcm;
  int samples = 0;
};

Clips read_clips(const Recordings& recordings, const FeaturesRequest& request,
                 Diagnostics& diagnostics) {
  Clips clips = {{}, request.samples.value_or(0)};
  int shorter = 0;
  int longer = 0;
  Progress progress("reading recordings", recordings.files.size());
  for (const Path& path : recordings.files) {
    concerning(path.string(), [&] {
      std::vector<std::int16_t> samples =
          read_recording(path, request.sizes.sample_rate, request.channel);
      const int count = static_cast<int>(samples.size());
      if (count == 0)
        refuse(
            "its header counts no sample; if the recording was broken off, repair it in a sound "
            "editor");
      if (clips.samples == 0) clips.samples = count;
      if (count != clips.samples && !request.samples) {
        refuse("it has {} samples, and {} has {}; give --samples N to cut or pad each at its end",
               count, recordings.files[0].string(), clips.samples);
      }
      shorter += count < clips.samples ? 1 : 0;
      longer += count > clips.samples ? 1 : 0;
      samples.resize(clips.samples);
      clips.pcm.append(reinterpret_cast<const char*>(samples.data()), 2 * samples.size());
    });
    progress.advance();
  }
  if (shorter + longer > 0)
    diagnostics.note("{} recording(s) were padded with silence, and {} cut", shorter, longer);
  return clips;
}

signal::Settings settings_of(const FeaturesRequest& request, Diagnostics& diagnostics) {
  signal::Sizes sizes = request.sizes;
  if (sizes.high == 0) sizes.high = sizes.sample_rate / 2.0;
  signal::Settings settings = request.preset(sizes);
  for (const auto& change : request.changes) change(settings);
  require_valid(settings);
  if (const int empty = count_empty_bands(settings); empty > 0)
    diagnostics.note("{} band(s) hold no bin of the FFT, and stay at the floor", empty);
  return settings;
}

}  // namespace

std::string write_features(const FeaturesRequest& request, Diagnostics& diagnostics) {
  const FeatureOptions options = {settings_of(request, diagnostics), request.fixed_point};
  const Recordings recordings = find_recordings(request.recordings, request.classes, diagnostics);
  Request files;
  files.inputs.assign(recordings.files.begin(), recordings.files.end());
  require_distinct(files, request.header.empty() ? std::vector{request.output}
                                                 : std::vector{request.output, request.header});

  const signal::Settings& settings = options.settings;
  const Clips clips = read_clips(recordings, request, diagnostics);
  const int least = settings.padding == signal::Padding::kReflect
                        ? settings.padded() + 1
                        : settings.span() - 2 * settings.padded();
  if (clips.samples < least) {
    refuse("{}: {} samples are too few for a frame, which takes {}; pad them by --samples",
           recordings.files[0].string(), clips.samples, least);
  }
  const Array x = features_of(clips.pcm, clips.samples, options);
  std::vector<File> members = {{"x.npy", format_npy(x)}};
  if (!recordings.labels.empty()) {
    const std::string labels(reinterpret_cast<const char*>(recordings.labels.data()),
                             4 * recordings.labels.size());
    members.push_back({"y.npy", format_npy({"int32", {recordings.labels.size()}, labels})});
  }

  const bool is_array = Path(request.output).extension() == ".npy";
  if (is_array && members.size() > 1)
    refuse("{}: a .npy file has no room for the labels; name a .npz file", request.output);
  std::vector<File> written = {
      {request.output, is_array ? members[0].bytes : Archive::of(members)}};
  if (!request.header.empty())
    written.push_back({request.header, settings_header(options, request.name, recordings.classes)});
  write_files(written);

  std::string summary =
      fmt::format("x: {} recording(s) of {} by {}, as {}\n", x.shape[0], x.shape[1], x.shape[2],
                  settings.time_last ? "values by frames" : "frames by values");
  for (int label = 0; label < static_cast<int>(recordings.classes.size()); ++label) {
    summary +=
        fmt::format("y = {}: {}, {} recording(s)\n", label, literal(recordings.classes[label]),
                    std::count(recordings.labels.begin(), recordings.labels.end(), label));
  }
  return summary;
}

}  // namespace kilonet::compiler

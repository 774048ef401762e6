// The statistics of a profile and their text. They know no model and no clock.
#pragma once

#include <cstdint>

#include "kilonet/profile/text.hpp"

namespace kilonet {

/// The times of a model or of one layer. All zero bytes are empty statistics.
struct Timing {
  std::uint64_t total = 0;
  /// How many frames were measured.
  std::uint32_t frames = 0;
  std::uint32_t last = 0;
  std::uint32_t peak = 0;
  /// The first frame that took `peak`.
  std::uint32_t peak_frame = 0;

  constexpr void add(std::uint32_t time, std::uint32_t frame) noexcept {
    if (time > peak || frames == 0) {
      peak = time;
      peak_frame = frame;
    }
    total += time;
    last = time;
    ++frames;
  }

  /// Rounded to the nearest.
  constexpr std::uint32_t average() const noexcept {
    return frames == 0 ? 0 : static_cast<std::uint32_t>((total + frames / 2) / frames);
  }
};

/// What is measured. The layers' modes measure the model too; EachFrame prints after every frame.
enum class ProfileMode : std::uint8_t { kLayers, kLayersEachFrame, kModel, kModelEachFrame, kOff };

/// The layers of a profile, in the caller's memory.
struct ProfiledLayers {
  Timing* timings;
  int count;
  /// May be null.
  const char* const* names = nullptr;
  const char* unit = "cycles";
};

/// For each frame: begin_frame(), add() for each layer if is_measuring(), and end_frame().
/// All zero bytes are a valid start, in ProfileMode::kLayers.
class Profile {
 public:
  /// Holds from the next frame on. The statistics stay.
  void set_mode(ProfileMode mode) noexcept { next_mode_ = mode; }
  ProfileMode mode() const noexcept { return next_mode_; }
  void set_text(const TextSink& sink) noexcept { sink_ = sink; }
  const TextSink& text() const noexcept { return sink_; }

  /// A frame's time is the sum of its layers', up to 2^32 - 1.
  const Timing& model() const noexcept { return model_; }
  /// The number of the frame under way, or else of the next. Those in kOff count too.
  std::uint32_t frame() const noexcept { return frame_; }

  void begin_frame() noexcept {
    mode_ = next_mode_;
    sum_ = 0;
  }

  bool is_measuring() const noexcept { return mode_ != ProfileMode::kOff; }

  void add(Timing& layer, std::uint32_t time) noexcept {
    sum_ = sum_ + time < time ? ~std::uint32_t{0} : sum_ + time;
    if (mode_ <= ProfileMode::kLayersEachFrame) layer.add(time, frame_);
  }

  void end_frame(const ProfiledLayers& layers) noexcept {
    if (is_measuring()) model_.add(sum_, frame_);
    if (mode_ == ProfileMode::kLayersEachFrame || mode_ == ProfileMode::kModelEachFrame)
      print_frame(layers);
    ++frame_;
  }

  /// A line for each layer that was measured, then one for the model.
  void print(const ProfiledLayers& layers) const noexcept {
    for (int i = 0; i < layers.count; ++i) {
      if (layers.timings[i].frames == 0) continue;
      TextLine line(sink_);
      summarise(line << "Layer " << static_cast<std::uint32_t>(i), layers.timings[i], layers.unit);
      add_name(line, layers, i);
    }
    TextLine line(sink_);
    summarise(line << "Model", model_, layers.unit);
  }

  /// Empties the statistics, and counts frames from 0 again.
  void clear(const ProfiledLayers& layers) noexcept {
    for (int i = 0; i < layers.count; ++i) layers.timings[i] = {};
    model_ = {};
    frame_ = 0;
  }

 private:
  __attribute__((noinline)) void print_frame(const ProfiledLayers& layers) const noexcept {
    for (int i = 0; mode_ == ProfileMode::kLayersEachFrame && i < layers.count; ++i) {
      TextLine line(sink_);
      line << "Frame " << frame_ << ", layer " << static_cast<std::uint32_t>(i) << ": "
           << layers.timings[i].last << " " << layers.unit;
      add_name(line, layers, i);
    }
    TextLine(sink_) << "Frame " << frame_ << ", model: " << sum_ << " " << layers.unit;
  }

  static void summarise(TextLine& line, const Timing& timing, const char* unit) noexcept {
    if (timing.frames == 0) {
      line << ": not measured";
      return;
    }
    line << ": average " << timing.average() << " " << unit << ", peak " << timing.peak
         << " in frame " << timing.peak_frame << ", frames " << timing.frames;
  }

  static void add_name(TextLine& line, const ProfiledLayers& layers, int index) noexcept {
    if (layers.names != nullptr) line << " (" << layers.names[index] << ")";
  }

  Timing model_;
  TextSink sink_;
  std::uint32_t frame_ = 0;
  std::uint32_t sum_ = 0;
  ProfileMode mode_ = ProfileMode::kLayers;
  ProfileMode next_mode_ = ProfileMode::kLayers;
};

}  // namespace kilonet

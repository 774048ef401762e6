#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/pipeline/frame_runner.hpp"
#include "kilonet/profile/text.hpp"

namespace kilonet {

/// When one core worked on one frame.
struct Stamp {
  std::uint32_t frame_index;
  Core core;
  int group;
  TimeSpan time;
  /// The same for all stamps of one execution object.
  const void* object;
};

/// The latest `Stamps` time stamps. All workers must read one clock of 32 bits, and each stamp
/// begin within 2^31 ticks of the one before.
template <std::size_t Stamps>
class Timeline {
  static_assert(Stamps > 0, "kilonet::Timeline: it needs room for a stamp; give a count above 0");

 public:
  /// Takes a stamp for each stage of the frame that wait() has just returned.
  void add(const FrameRunner& runner) noexcept {
    for (int i = 0; runner.has_frame_ && i < runner.stage_count(); ++i) {
      stamps_[next_] = {runner.frame_index(), runner.core(i), runner.groups(i).begin,
                        runner.time_span(i), &runner.lane(i)};
      next_ = (next_ + 1) % Stamps;
      if (size_ < Stamps) ++size_;
    }
  }

  std::size_t size() const noexcept { return size_; }
  /// The oldest is 0.
  const Stamp& operator[](std::size_t index) const noexcept {
    return stamps_[(next_ + Stamps - size_ + index) % Stamps];
  }

  /// Writes JSON for Perfetto or chrome://tracing, with a row for each execution object.
  void write_chrome_trace(const TextSink& sink, std::uint32_t ticks_per_second) const noexcept {
    std::int64_t time = 0;
    std::int64_t earliest = 0;
    for (std::size_t i = 0; i < size_; ++i) earliest = detail::lesser(earliest, time += advance(i));
    TextLine(sink) << "{\"traceEvents\": [";
    time = -earliest;
    for (std::size_t i = 0; i < size_; ++i) {
      const Stamp& stamp = (*this)[i];
      std::uint32_t row = 0;
      while ((*this)[row].object != stamp.object) ++row;
      if (row == i) {
        TextLine(sink) << R"({"ph": "M", "name": "thread_name", "pid": 0, "tid": )" << row
                       << R"(, "args": {"name": "group )" << static_cast<std::uint32_t>(stamp.group)
                       << " on " << to_string(stamp.core) << "\"}},";
      }
      TextLine line(sink);
      line << R"({"ph": "X", "name": "frame )" << stamp.frame_index << R"(", "pid": 0, "tid": )"
           << row;
      time += advance(i);
      put_microseconds(line << R"(, "ts": )", static_cast<std::uint64_t>(time), ticks_per_second);
      put_microseconds(line << R"(, "dur": )", stamp.time.ticks, ticks_per_second);
      line << (i + 1 < size_ ? "}," : "}");
    }
    TextLine(sink) << "]}";
  }

 private:
  /// From the begin of the stamp before, across a wrap too.
  std::int32_t advance(std::size_t index) const noexcept {
    if (index == 0) return 0;
    return static_cast<std::int32_t>((*this)[index].time.begin - (*this)[index - 1].time.begin);
  }

  /// With three decimals.
  static void put_microseconds(TextLine& line, std::uint64_t ticks, std::uint32_t rate) noexcept {
    rate = detail::greater<std::uint32_t>(rate, 1);
    const auto seconds = static_cast<std::uint32_t>(ticks / rate);
    const auto nanoseconds = static_cast<std::uint32_t>(ticks % rate * 1'000'000'000 / rate);
    if (seconds != 0) line << seconds;
    for (std::uint32_t unit = 100'000'000; unit != 0; unit /= 10) {
      if (unit == 100) line << ".";
      if (seconds != 0 || unit <= 1000 || nanoseconds >= unit) line << nanoseconds / unit % 10;
    }
  }

  Stamp stamps_[Stamps] = {};
  std::size_t next_ = 0;
  std::size_t size_ = 0;
};

}  // namespace kilonet

#pragma once

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <kilonet/kilonet.hpp>

namespace example {

inline void require(kilonet::Status status) {
  if (status == kilonet::Status::kOk) return;
  std::fprintf(stderr, "error: %s\n", to_string(status));
  std::exit(1);
}

inline kilonet::TextSink sink_to(std::FILE* stream) {
  return {[](void* file, const char* text) { std::fputs(text, static_cast<std::FILE*>(file)); },
          stream};
}

inline void print_result(const kilonet::FrameRunner& runner, std::uint32_t digit) {
  std::printf("frame %" PRIu32 " shows %" PRIu32 ", after %" PRIu64 " %s\n", runner.frame_index(),
              digit, runner.ticks(), kilonet::DefaultClock::kUnit);
}

}  // namespace example

// SysTick plays a WAV file from flash. On a board, the DMA's interrupt would only count `filled`.
#include "microphone.hpp"

#include <atomic>
#include <cstring>

#include "board.hpp"

asm(R"(
  .pushsection .rodata
  wav_begin: .incbin "heard.wav"
  wav_end:
  .popsection
)");
extern "C" const char wav_begin[], wav_end[];

namespace microphone {
namespace {

#ifdef __ARM_FP
constexpr std::uint32_t kClockHertz = 150'000'000;
#else
constexpr std::uint32_t kClockHertz = 100'000'000;
#endif

std::int16_t blocks[2][kBlockSamples];
std::atomic<std::uint32_t> filled;
std::uint32_t taken;
std::uint32_t lost;

const char* recording;
std::uint32_t recorded_blocks;

std::uint32_t word_at(const char* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Each chunk is a name, a size, and that many bytes made even.
bool find_samples() {
  constexpr std::uint32_t kChannels = 1;
  bool suits = false;
  for (const char* chunk = wav_begin + 12; wav_end - chunk >= 24;) {
    const auto left = static_cast<std::uint32_t>(wav_end - chunk - 8);
    const std::uint32_t bytes = word_at(chunk + 4) < left ? word_at(chunk + 4) : left;
    if (std::memcmp(chunk, "fmt ", 4) == 0)
      suits = (word_at(chunk + 8) >> 16) == kChannels && word_at(chunk + 12) == kRate &&
              chunk[22] == 16;
    if (std::memcmp(chunk, "data", 4) == 0) {
      recording = chunk + 8;
      recorded_blocks = bytes / sizeof blocks[0];
      return suits;
    }
    chunk += 8 + bytes + bytes % 2;
  }
  return false;
}

}  // namespace

bool start() {
  if (!find_samples()) return false;
  board::start_systick(kClockHertz / kRate * kBlockSamples);
  return true;
}

const std::int16_t* next_block() {
  if (taken == recorded_blocks) return nullptr;
  if (filled > taken) ++lost;  // The interrupt has gone on to the block that was being read.
  board::sleep_until([] { return filled > taken; });
  return blocks[taken++ % 2];
}

std::uint32_t overruns() { return lost; }

extern "C" void systick_handler() {
  const std::uint32_t block = filled;
  if (block == recorded_blocks) return;
  std::memcpy(blocks[block % 2], recording + block * sizeof blocks[0], sizeof blocks[0]);
  filled = block + 1;
}

}  // namespace microphone

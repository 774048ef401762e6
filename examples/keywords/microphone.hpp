// Stands for a PDM microphone with DMA: an interrupt fills one block while the other is read.
#pragma once

#include <cstdint>

namespace microphone {

inline constexpr int kRate = 16000;
inline constexpr int kBlockSamples = 256;

/// False if the recording is no WAV file of one channel in 16 bits at kRate.
bool start();

/// Sleeps until the next block is full. Null at the recording's end.
const std::int16_t* next_block();

/// The blocks that were written over before the next one was asked for.
std::uint32_t overruns();

}  // namespace microphone

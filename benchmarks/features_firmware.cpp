// The modelled cycles and the RAM of one column of features, for kilonet-sim.
#include <cstdint>
#include <kilonet/signal.hpp>

#include "board.hpp"

namespace {

namespace signal = kilonet::signal;

#ifdef __ARM_FP
using Arithmetic = signal::Float;
#else
using Arithmetic = signal::Fixed;
#endif

constexpr int kHop = 160;
constexpr signal::Settings kMagnitudes = signal::tf({16000, 512, kHop, 40, 20, 7600});
constexpr signal::Settings kPowers = signal::torchaudio({16000, 512, kHop, 40, 20, 7600});
constexpr signal::Settings kCepstrum = signal::tf({16000, 512, kHop, 40, 20, 7600, 10});
constexpr signal::Settings kMixedRadix = signal::torchaudio({16000, 400, kHop, 40, 20, 7600});

std::int16_t block[kHop];
std::int8_t input[40];

/// From a block of noise to a column of int8.
template <const signal::Settings& S>
void measure(const char* name) {
  static signal::Stream<S, Arithmetic> stream;
  std::uint32_t state = 1;
  std::uint32_t cycles = 0;
  for (int turn = 0; turn < 8; ++turn) {
    for (std::int16_t& sample : block) {
      state = state * 1'664'525 + 1'013'904'223;
      sample = static_cast<std::int16_t>(state >> 16);
    }
    const std::uint32_t start = board::cycles();
    stream.push(block, kHop, [](const auto& column) {
      column.template write<kilonet::Int8>(kilonet::detail::fence(input), {0.1F, 3});
    });
    cycles = board::cycles() - start;
  }
  board::print(name);
  board::print(" cycles", cycles);
  board::print(name);
  board::print(" bytes", sizeof stream);
}

}  // namespace

int firmware_main() {
  measure<kMagnitudes>("tf");
  measure<kPowers>("torchaudio");
  measure<kCepstrum>("tf, 10 MFCC");
  measure<kMixedRadix>("torchaudio, 400 points");
  return 0;
}

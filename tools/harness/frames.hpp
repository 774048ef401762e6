// What the firmware behind `kilonet profile --split` shares. The compiler defines the macros.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "board.hpp"
#include "net.hpp"
#include "noise.hpp"

namespace harness {

using Clock = kilonet::CounterClock<board::kPsoc6Microseconds>;
using Ports = kilonet::detail::PackedPorts<net::Model<>>;

inline constexpr int kFrames = WARM_FRAMES + TIMED_FRAMES;

template <std::size_t... I>
void write_packed_noise(kilonet::Byte* inputs, std::index_sequence<I...> /*inputs*/) {
  ((write_noise<Ports::Input<I>>(inputs), inputs += Ports::Input<I>::kBytes), ...);
}

struct Buffers {
  Buffers() { write_packed_noise(inputs, std::make_index_sequence<net::Model<>::kInputCount>()); }

  alignas(4) kilonet::Byte inputs[Ports::kInputBytes];
  alignas(4) kilonet::Byte outputs[Ports::kOutputBytes];
};

/// When each frame came out.
struct Arrivals {
  std::uint32_t cycles[kFrames];

  /// The cycles from the frame before, for each timed one.
  void print() const {
    for (int frame = WARM_FRAMES; frame < kFrames; ++frame) {
      board::print_number(cycles[frame] - cycles[frame - 1]);
      board::print("\n");
    }
  }
};

}  // namespace harness

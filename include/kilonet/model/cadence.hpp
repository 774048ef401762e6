// In a streamed model, some steps wait for a window to fill, and those after a stride skip runs.
#pragma once

#include <cstdint>

#include "kilonet/model/place.hpp"

namespace kilonet {

/// Run `First` after a reset, counted from 1, and each `Period`th after it.
template <std::uint32_t First, std::uint32_t Period = 1>
struct Runs {
  KILONET_DETAIL_INLINE static constexpr bool include(std::uint32_t run) noexcept {
    return run >= First && (run - First) % Period == 0;
  }
};

namespace detail {

/// The number of the latest run. It follows the state's count of runs, and goes round before it
/// can overflow, keeping its place in every cadence.
inline constexpr int kClockBytes = 4;

KILONET_DETAIL_INLINE std::uint32_t clock_of(const Memory& memory) noexcept {
  return load<std::uint32_t>(memory.state + kRunCountBytes);
}

KILONET_DETAIL_INLINE void set_clock(const Memory& memory, std::uint32_t run) noexcept {
  store(memory.state + kRunCountBytes, 0, run);
}

}  // namespace detail

/// A step that takes part only in these runs.
template <typename Cadence, typename Step>
struct During : Step {
  KILONET_DETAIL_INLINE static bool is_due(const detail::Memory& memory) noexcept {
    return Cadence::include(detail::clock_of(memory));
  }

  template <typename Constants>
  KILONET_DETAIL_INLINE static void run(const Constants& constants,
                                        const detail::Memory& memory) noexcept {
    if (is_due(memory)) Step::run(constants, memory);
  }
};

}  // namespace kilonet

// What two cores share. Each word has one writer at a time, so plain loads, stores and barriers
// suffice: a Cortex-M0+ has no exclusive loads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/model/status.hpp"
#include "kilonet/pipeline/core.hpp"

namespace kilonet {
/// When a core worked on a frame, by its worker's clock.
struct TimeSpan {
  std::uint32_t begin;
  std::uint32_t ticks;
  /// Whether the clock may have wrapped unseen, as SysTick does, so that `ticks` is too small.
  bool lost_time;
};

namespace detail {

/// The most stages of a pipeline.
inline constexpr int kMostStages = 4;
/// The most frames that are under way on one execution object.
inline constexpr int kMostQueuedFrames = 8;

class Lane;

/// Whoever reads a value also sees all that its writer wrote before it.
struct Signal {
  std::uint32_t word;

  std::uint32_t get() const noexcept {
    if constexpr (KILONET_DETAIL_CORTEX_M == 0) return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
    // For a Cortex-M0+, Clang makes a library call of any atomic access.
    const std::uint32_t value = *static_cast<const volatile std::uint32_t*>(&word);
    barrier();
    return value;
  }

  void set(std::uint32_t value) noexcept {
    if constexpr (KILONET_DETAIL_CORTEX_M == 0)
      return __atomic_store_n(&word, value, __ATOMIC_RELEASE);
    barrier();
    *static_cast<volatile std::uint32_t*>(&word) = value;
    barrier();  // Before any doorbell.
  }

 private:
  static void barrier() noexcept {
    if constexpr (KILONET_DETAIL_CORTEX_M != 0) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }
};

/// A frame on its way. It belongs to the stage that `turn` names, and after the last to the caller.
struct Job {
  struct Stage {
    const Byte* inputs;
    Byte* outputs;
    TimeSpan time;
  };

  Signal turn;
  Status status;
  bool resets;
  bool gave_output;
  Stage stages[kMostStages];
};

}  // namespace detail

class FrameRunner;
template <typename Model, typename Doorbell, typename Clock>
class Worker;

/// Joins an Executor to a Worker on another core. Put it at an address that both images know, in
/// uncached SRAM that neither clears. Whatever it holds at power-up will do.
class Mailbox {
  friend class detail::Lane;
  friend class FrameRunner;
  template <typename Model, typename Doorbell, typename Clock>
  friend class Worker;

  struct Ticket {
    detail::Job* job;
    std::uint32_t stage;
  };

  /// What the executor writes.
  struct {
    /// A value other than `answered` asks the worker to start afresh.
    detail::Signal asked;
    detail::Signal posted;
    std::uint64_t fingerprint;
    Ticket queue[detail::kMostQueuedFrames];
  } caller;

  /// What the worker writes.
  struct {
    detail::Signal answered;
    detail::Signal served;
    std::uint64_t fingerprint;
    const void* model;
    Core core;
  } worker;
};

}  // namespace kilonet

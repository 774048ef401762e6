// How a core learns that there is news in a mailbox.
#pragma once

#include <cstdint>

#include "kilonet/tensor/memory.hpp"

namespace kilonet {

/// Each core polls. It is also the base of other doorbells, which hide what they have a use for.
struct NoDoorbell {
  /// Tells every core that takes part, this one too.
  static void ring() noexcept {}
  /// Silences this core's bell. The mailboxes are read after it, so no news is lost.
  static void acknowledge() noexcept {}
  /// Called while a caller waits. It may pause until the bell rings, but must return now and then.
  static void idle() noexcept {}
};

/// Where a PSoC 6 has its IPC block: the CY8C6xx6 and 6xx7, and all others.
inline constexpr std::uintptr_t kPsoc6IpcOfFirstDie = 0x4023'0000;
inline constexpr std::uintptr_t kPsoc6Ipc = 0x4022'0000;

/// The notify event of an IPC channel. This core listens to the interrupt structure `Mine`, and the
/// other one to `Theirs`. Infineon's libraries leave channels and structures from 8 on to users.
template <unsigned Mine, unsigned Theirs, unsigned Channel = 8, std::uintptr_t Base = kPsoc6Ipc>
class Psoc6Doorbell : public NoDoorbell {
  static_assert(Mine < 16 && Theirs < 16 && Channel < 16 && Mine != Theirs,
                "kilonet::Psoc6Doorbell: unsupported numbers; give two different interrupt "
                "structures and a channel, each under 16");

 public:
  /// Lets the bell raise the structure's interrupt, which the application routes and enables.
  static void enable() noexcept {
    detail::core_register(kMask) = detail::core_register(kMask) | kEvent;
  }

  static void ring() noexcept { detail::core_register(kNotify) = 1U << Mine | 1U << Theirs; }

  static bool is_rung() noexcept { return (detail::core_register(kPending) & kEvent) != 0; }

  static void acknowledge() noexcept {
    detail::core_register(kPending) = kEvent;
    is_rung();  // The reading waits for the buffered write.
  }

 private:
  static constexpr std::uintptr_t kStride = 0x20;
  static constexpr std::uintptr_t kNotify = Base + Channel * kStride + 8;
  static constexpr std::uintptr_t kPending = Base + 0x1000 + Mine * kStride;
  static constexpr std::uintptr_t kMask = kPending + 8;
  static constexpr std::uint32_t kEvent = 1U << (16 + Channel);
};

}  // namespace kilonet

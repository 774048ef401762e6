// Execution objects on threads of this machine. Link with -pthread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>

#include "kilonet/kilonet.hpp"

namespace kilonet {
namespace detail {

/// One bell for the whole process, since a stage does not know whose turn comes next.
class ThreadDoorbell : public NoDoorbell {
 public:
  static void ring() noexcept {
    const std::lock_guard lock(bell().mutex);
    ++bell().rings;
    bell().news.notify_all();
  }

  /// Returns once the bell has rung since this thread last returned from here, or after `longest`.
  static void idle(std::chrono::milliseconds longest = std::chrono::milliseconds(1)) noexcept {
    thread_local std::uint64_t heard = 0;
    std::unique_lock lock(bell().mutex);
    bell().news.wait_for(lock, longest, [] { return bell().rings != heard; });
    heard = bell().rings;
  }

 private:
  struct Bell {
    std::mutex mutex;
    std::condition_variable news;
    std::uint64_t rings = 0;
  };

  /// Never destroyed, as a static executor rings it when the program ends.
  static Bell& bell() noexcept {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): no thread could start either.
    static Bell* const kBell = new Bell;
    return *kBell;
  }
};

}  // namespace detail

/// On `Count` threads, each with a model of its own. They start in connect().
template <std::size_t Count, typename ClockT = DefaultClock>
struct Threads {
  static_assert(Count > 0, "kilonet::Threads: it needs a thread; give a count above 0");

  using Doorbell = detail::ThreadDoorbell;
  using Clock = ClockT;
  static constexpr std::size_t kCount = Count;

  template <typename Model>
  class Part {
   public:
    Part() = default;
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;

    ~Part() {
      stops_ = true;
      Doorbell::ring();
      for (Seat& seat : seats_) {
        if (seat.thread.joinable()) seat.thread.join();
      }
    }

    /// Use it only while the object has no frame under way.
    Model& model(std::size_t index = 0) noexcept { return seats_[index].worker.model(); }

   protected:
    detail::Route route(std::size_t index, std::uint64_t limit = kForever) {
      Seat& seat = seats_[index];
      if (!seat.thread.joinable()) {
        seat.thread = std::thread([this, &seat] {
          while (!stops_) {
            if (!seat.worker.serve_one(seat.mailbox)) Doorbell::idle(std::chrono::seconds(1));
          }
        });
      }
      return {&seat.mailbox, limit, nullptr, nullptr};
    }

   private:
    /// No two share a line of the cache.
    struct alignas(64) Seat {
      Mailbox mailbox = {};
      Worker<Model, Doorbell, Clock> worker;
      std::thread thread;
    };

    Seat seats_[Count];
    std::atomic<bool> stops_ = false;
  };
};

/// The cores of this machine, or 0 if it does not tell.
inline unsigned host_core_count() noexcept { return std::thread::hardware_concurrency(); }

}  // namespace kilonet

// The policies that say where an Executor's models run. kilonet/host/threads.hpp has one more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/pipeline/lane.hpp"

namespace kilonet {

/// On the caller's core. With no doorbell, the frames run inside wait(). With one, its interrupt
/// calls the executor's serve(), and the caller is free meanwhile.
template <typename DoorbellT = NoDoorbell, typename ClockT = DefaultClock>
struct ThisCore {
  using Doorbell = DoorbellT;
  using Clock = ClockT;
  static constexpr std::size_t kCount = 1;

  template <typename Model>
  class Part {
   public:
    Model& model(std::size_t /*index*/ = 0) noexcept { return worker_.model(); }

    /// As Worker::serve().
    bool serve() noexcept { return worker_.serve(mailbox_); }

   protected:
    detail::Route route(std::size_t /*index*/) noexcept {
      static_assert(std::is_same_v<Doorbell, NoDoorbell> || detail::kNever<Model>,
                    "kilonet::ThisCore: an interrupt may never come; give connect() a limit");
      const auto help = [](void* part) noexcept {
        return static_cast<Part*>(part)->worker_.serve_one(static_cast<Part*>(part)->mailbox_);
      };
      return {&mailbox_, 0, help, this};
    }

    detail::Route route(std::size_t index, std::uint64_t limit) noexcept {
      if constexpr (std::is_same_v<Doorbell, NoDoorbell>) return route(index);
      return {&mailbox_, limit, nullptr, nullptr};
    }

   private:
    Mailbox mailbox_ = {};
    Worker<Model, Doorbell, Clock> worker_;
  };
};

/// On the core whose image serves a mailbox with a Worker. This image holds neither the model's
/// code nor its weights.
template <typename DoorbellT = NoDoorbell, typename ClockT = DefaultClock>
struct OtherCore {
  using Doorbell = DoorbellT;
  using Clock = ClockT;
  static constexpr std::size_t kCount = 1;

  template <typename Model>
  class Part {
   protected:
    static detail::Route route(std::size_t /*index*/, Mailbox& mailbox,
                               std::uint64_t limit) noexcept {
      return {&mailbox, limit, nullptr, nullptr};
    }
  };
};

}  // namespace kilonet

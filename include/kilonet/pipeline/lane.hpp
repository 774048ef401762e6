// The caller's end of a mailbox, with the types of the model and the policies erased.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/pipeline/worker.hpp"
#include "kilonet/profile/layer_output.hpp"

namespace kilonet {

/// A limit for waiting that never runs out.
inline constexpr std::uint64_t kForever = ~std::uint64_t{0};

namespace detail {

struct LaneType {
  std::uint64_t identity;
  std::uint64_t fingerprint;
  Range groups;
  std::size_t input_bytes;
  std::size_t output_bytes;
  int input_code;
  int output_code;
  int layer_count;
  LayerOutput (*layer_output)(const void* model, int layer) noexcept;
  void (*ring)() noexcept;
  void (*idle)() noexcept;
  /// The ticks since `last`, which it brings up to date.
  std::uint32_t (*ticks_since)(std::uint32_t& last) noexcept;
};

inline constexpr LayerInfo kNoLayer = {};

template <typename Model>
LayerOutput kept_by([[maybe_unused]] const void* model, int layer) noexcept {
  if constexpr (kKeepsLayers<Model>) return static_cast<const Model*>(model)->kept(layer);
  return {layer, kNoLayer, nullptr};
}

template <typename Clock>
std::uint32_t ticks_since(std::uint32_t& last) noexcept {
  Clock::start();
  const std::uint32_t before = last;
  last = Clock::now();
  return elapsed<Clock>(before, last);
}

template <typename Model, typename Doorbell, typename Clock>
inline constexpr LaneType kLaneType = {Model::kIdentity,
                                       fingerprint_of<Model>(),
                                       Model::kGroups,
                                       PackedPorts<Model>::kInputBytes,
                                       PackedPorts<Model>::kOutputBytes,
                                       PackedPorts<Model>::kInputCode,
                                       PackedPorts<Model>::kOutputCode,
                                       Model::kLayerCount,
                                       kept_by<Model>,
                                       []() noexcept { Doorbell::ring(); },
                                       []() noexcept { Doorbell::idle(); },
                                       ticks_since<Clock>};

/// Where a lane leads.
struct Route {
  Mailbox* mailbox;
  /// The longest wait, in ticks.
  std::uint64_t limit;
  /// If the worker runs while the caller waits: runs one frame, or returns false.
  bool (*help)(void* worker) noexcept;
  void* worker;
};

/// Whether `is_done` came true before `limit` ticks of the lane's clock were spent in which `help`
/// found no work.
template <typename Done, typename Help, typename Idle>
bool wait_until(const LaneType& type, std::uint64_t limit, Done is_done, Help help,
                Idle idle) noexcept {
  std::uint32_t last = 0;
  type.ticks_since(last);
  for (std::uint64_t waited = 0; !is_done();) {
    if (help()) {
      type.ticks_since(last);
      continue;
    }
    if (waited >= limit) return is_done();
    idle();
    waited += type.ticks_since(last);
  }
  return true;
}

class Lane {
 public:
  /// Greets the worker, which drops its queue and resets its model.
  Status connect(const LaneType& type, Route route) noexcept {
    type_ = &type;
    route_ = route;
    core_ = Core::kNone;
    auto& [caller, worker] = *route.mailbox;
    // The worker may be about to answer what `asked` holds now.
    std::uint32_t greeting = caller.asked.get() + 1;
    if (greeting == worker.answered.get()) ++greeting;
    if (caller.fingerprint != type.fingerprint) caller.fingerprint = type.fingerprint;
    caller.asked.set(greeting);
    type.ring();
    const auto is_answered = [&] { return route.mailbox->worker.answered.get() == greeting; };
    if (!wait_until(
            type, route.limit, is_answered, [this] { return help(); }, type.idle))
      return Status::kNoAnswer;
    ++connections_;
    posted_before_ = posted();
    if (worker.fingerprint != type.fingerprint) return Status::kOtherModel;
    core_ = worker.core;
    return Status::kOk;
  }

  /// Null before the first connect().
  const LaneType* type() const noexcept { return type_; }
  const Route& route() const noexcept { return route_; }
  Core core() const noexcept { return core_; }
  /// Counts the times that the worker has dropped its queue.
  std::uint32_t connections() const noexcept { return connections_; }
  /// Whether it has had no frame since connect().
  bool is_fresh() const noexcept { return posted() == posted_before_; }
  std::uint32_t posted() const noexcept { return route_.mailbox->caller.posted.get(); }

  Status readiness() const noexcept {
    if (core_ == Core::kNone) return Status::kNotConnected;
    const std::uint32_t queued = posted() - route_.mailbox->worker.served.get();
    return queued < kMostQueuedFrames ? Status::kOk : Status::kBusy;
  }

  void post(Mailbox::Ticket ticket) const noexcept {
    route_.mailbox->caller.queue[posted() % kMostQueuedFrames] = ticket;
    route_.mailbox->caller.posted.set(posted() + 1);
  }

  bool help() const noexcept { return route_.help != nullptr && route_.help(route_.worker); }

 private:
  const LaneType* type_ = nullptr;
  Route route_ = {};
  Core core_ = Core::kNone;
  std::uint32_t connections_ = 0;
  std::uint32_t posted_before_ = 0;
};

}  // namespace detail
}  // namespace kilonet

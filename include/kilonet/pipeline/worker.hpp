#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kilonet/pipeline/doorbell.hpp"
#include "kilonet/pipeline/mailbox.hpp"
#include "kilonet/pipeline/packed_ports.hpp"
#include "kilonet/profile/clocks.hpp"

namespace kilonet {
namespace detail {

template <typename Model, typename = void>
inline constexpr bool kKeepsLayers = false;
template <typename Model>
inline constexpr bool kKeepsLayers<Model, std::void_t<decltype(Model::kKeptBytes)>> = true;

/// Two images may work together if they agree on this. The caller reads kept layers straight from
/// the worker's model, so those must also lie alike.
template <typename Model>
constexpr std::uint64_t fingerprint_of() noexcept {
  std::uint64_t hash = Model::kIdentity;
  const auto mix = [&](auto value) {
    hash = (hash ^ static_cast<std::uint64_t>(value)) * 0x100'0000'01B3;
  };
  mix(sizeof(Mailbox) + sizeof(Job));
  mix(Model::kGroups.begin);
  mix(Model::kGroups.end);
  mix(PackedPorts<Model>::kInputBytes);
  mix(PackedPorts<Model>::kOutputBytes);
  if constexpr (kKeepsLayers<Model>) {
    mix(sizeof(Model));
    for (int layer = 0; layer < Model::kLayerCount; ++layer) mix(Model::keeps(layer));
  }
  return hash;
}

}  // namespace detail

/// Runs the frames that an Executor posts to a mailbox, in the order that they were started. Call
/// serve() from the main loop or from the doorbell's interrupt, but not from both.
template <typename Model, typename Doorbell = NoDoorbell, typename Clock = DefaultClock>
class Worker {
 public:
  Model& model() noexcept { return model_; }

  /// Runs each frame that is ready. False if there was none.
  bool serve(Mailbox& mailbox) noexcept {
    Doorbell::acknowledge();
    bool worked = false;
    while (serve_one(mailbox)) worked = true;
    return worked;
  }

  /// The same for one frame at most. It leaves the bell as it is.
  bool serve_one(Mailbox& mailbox) noexcept {
    const std::uint32_t asked = mailbox.caller.asked.get();
    if (asked != mailbox.worker.answered.get()) answer(mailbox, asked);
    const std::uint32_t served = mailbox.worker.served.get();
    if (!is_connected_ || served == mailbox.caller.posted.get()) return false;
    const auto [job, stage] = mailbox.caller.queue[served % detail::kMostQueuedFrames];
    if (job->turn.get() != stage) return false;
    run(*job, job->stages[stage]);
    mailbox.worker.served.set(served + 1);
    job->turn.set(stage + 1);
    Doorbell::ring();
    return true;
  }

 private:
  using Ports = detail::PackedPorts<Model>;

  /// Drops the queue, which at power-up is noise.
  void answer(Mailbox& mailbox, std::uint32_t asked) noexcept {
    constexpr std::uint64_t kFingerprint = detail::fingerprint_of<Model>();
    is_connected_ = mailbox.caller.fingerprint == kFingerprint;
    model_.reset();
    mailbox.worker.fingerprint = kFingerprint;
    mailbox.worker.model = &model_;
    mailbox.worker.core = this_core();
    mailbox.worker.served.set(mailbox.caller.posted.get());
    mailbox.worker.answered.set(asked);
    Doorbell::ring();
  }

  /// A frame that has failed passes through.
  void run(detail::Job& job, detail::Job::Stage& stage) noexcept {
    Clock::start();
    const std::uint32_t begin = Clock::now();
    if (job.resets) model_.reset();
    if (job.status == Status::kOk) job.status = Ports::run(model_, stage.inputs, stage.outputs);
    job.gave_output = job.status == Status::kOk && Ports::gave_output(model_);
    stage.time = {begin, detail::elapsed<Clock>(begin, Clock::now()), Clock::lost_time()};
  }

  Model model_;
  bool is_connected_ = false;
};

}  // namespace kilonet

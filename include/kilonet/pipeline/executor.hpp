#pragma once

#include <cstddef>
#include <cstdint>

#include "kilonet/pipeline/cores.hpp"
#include "kilonet/pipeline/frame_runner.hpp"
#include "kilonet/pipeline/memory_use.hpp"

namespace kilonet {

/// Runs a model, or one of its groups, on `Cores`: ThisCore, OtherCore or Threads. It has an
/// execution object for each of them.
template <typename Model, typename Cores, typename Budget = Room<>>
class Executor : public Cores::template Part<Model>,
                 detail::RoomForParameters<Budget::kParameters, Model::kWeightBytes>,
                 detail::RoomForActivations<Budget::kActivations,
                                            sizeof(Model) + detail::kOutsideBytes<Model>> {
  static_assert(Cores::kCount == 1 || Model::kStateBytes == 0,
                "kilonet::Executor: a model with state must see every frame; give it one thread");
  static_assert(Cores::kCount == 1 || detail::kOutsideBytes<Model> == 0,
                "kilonet::Executor: each thread needs its own scratch; drop the scratch policy");

 public:
  /// The weights, which the objects share.
  static constexpr MemoryUse kParameters = Executor::RoomForParameters::kUse;
  /// Of each object: its Model with the scratch, the state and what the policies hold.
  static constexpr MemoryUse kActivations = Executor::RoomForActivations::kUse;

  static constexpr std::size_t kInputBytes = detail::PackedPorts<Model>::kInputBytes;
  static constexpr std::size_t kOutputBytes = detail::PackedPorts<Model>::kOutputBytes;

  static constexpr std::size_t size() noexcept { return Cores::kCount; }
  ExecutionObject& operator[](std::size_t index) noexcept { return objects_[index]; }
  ExecutionObject* begin() noexcept { return objects_; }
  ExecutionObject* end() noexcept { return objects_ + size(); }

  /// Greets each core, and checks that it has this model. The core drops its queue and resets the
  /// state. OtherCore takes `(mailbox, limit)`, and the others may take `(limit)`: the longest wait
  /// in ticks of the clock, here and for a frame.
  template <typename... Arguments>
  [[nodiscard]] Status connect(Arguments&&... arguments) noexcept {
    constexpr const detail::LaneType& kType =
        detail::kLaneType<Model, typename Cores::Doorbell, typename Cores::Clock>;
    for (std::size_t i = 0; i < size(); ++i) {
      const Status status = objects_[i].connect(kType, this->route(i, as_given(arguments)...));
      if (status != Status::kOk) return status;
    }
    return Status::kOk;
  }

  void print_memory(const TextSink& sink) const noexcept {
    {
      TextLine line(sink);
      detail::print_use(line << "parameters: ", kParameters);
    }
    for (std::uint32_t i = 0; i < size(); ++i) {
      TextLine line(sink);
      line << "activations of object " << i << " (" << to_string(objects_[i].core()) << "): ";
      detail::print_use(line, kActivations);
    }
  }

 private:
  static Mailbox& as_given(Mailbox& mailbox) noexcept { return mailbox; }
  template <typename Number>
  static std::uint64_t as_given(Number limit) noexcept {
    return static_cast<std::uint64_t>(limit);
  }

  ExecutionObject objects_[Cores::kCount];
};

}  // namespace kilonet
